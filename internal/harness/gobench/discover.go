package gobench

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/host/proc"
)

// discover returns the full names of the benchmarks that have no subs.
func discover(ctx context.Context, r gotool.Request, p gotool.Package, benchmarks []benchmark, binary string) (cases, warnings []string, err error) {
	var pending []string
	for _, b := range benchmarks {
		if b.depth > 0 {
			pending = append(pending, b.name)
		}
	}
	leaves := map[string][]string{}
	// A benchmark that panics ends the process, and the rest go on in another.
	for len(pending) > 0 {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command(binary, testFlag, benchFlag)
		cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, &stdout, &stderr
		cmd.Env = append(cmd.Environ(), r.Env...)
		cmd.Env = append(cmd.Env, "ATTRIB_OUT_DIR=")
		cmd.Stdin = strings.NewReader("discover " + strings.Join(pending, "\ndiscover ") + "\n")
		runErr := proc.Run(ctx, cmd)
		if err := context.Cause(ctx); err != nil {
			return nil, nil, err
		}
		done := readFound(stdout.String(), leaves)
		if pending = pending[min(done, len(pending)):]; len(pending) == 0 {
			break
		}
		found := leaves[pending[0]]
		if found == nil {
			return nil, nil, fmt.Errorf("the test binary of %s ended before it ran a benchmark (%v):\n%s", p.ImportPath, cmd.ProcessState, lastLines(stdout.String()+stderr.String()))
		}
		warnings = append(warnings, fmt.Sprintf("%s.%s ended its process (%v), so any sub-benchmarks of %s that follow it are not listed", p.ImportPath, found[len(found)-1], runErr, pending[0]))
		pending = pending[1:]
	}
	for _, b := range benchmarks {
		if b.depth == 0 {
			cases = append(cases, b.name)
		}
		cases = append(cases, leaves[b.name]...)
	}
	return cases, warnings, nil
}

// readFound adds the leaves in a worker's answers to discover, by top-level
// benchmark, and returns how many of those it finished.
func readFound(output string, leaves map[string][]string) (done int) {
	previous := 0
	for line := range strings.Lines(output) {
		switch f := strings.Fields(line); {
		case len(f) == 2 && f[0] == "done" && leaves[f[1]] != nil:
			done++
		case len(f) == 3 && f[0] == "found":
			level, _ := strconv.Atoi(f[1])
			top, _, _ := strings.Cut(f[2], "/")
			found := leaves[top]
			if level > previous && len(found) > 0 {
				found = found[:len(found)-1]
			}
			leaves[top], previous = append(found, f[2]), level
		}
	}
	return done
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
