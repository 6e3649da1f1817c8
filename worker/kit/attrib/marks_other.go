//go:build !linux || !(amd64 || arm64)

package attrib

import "os"

const canMark = false

func request(uintptr) {}

// takeStdout returns standard output, and sends what others write there to
// standard error, even through a copy of the pointer os.Stdout.
func takeStdout() (*os.File, error) {
	answers := *os.Stdout
	*os.Stdout = *os.Stderr
	return &answers, nil
}
