package backend

import (
	"path/filepath"
	"regexp"
)

// These take tens of millions of instructions before a script's first line.
var slowInterpreters = regexp.MustCompile(`^(python|pypy|ruby)[\d.]*$`)

// SlowToStart reports whether the program that is counted is an interpreter with a long start-up.
func (b *Backend) SlowToStart() bool {
	args := b.launch("", true).Args
	return len(args) > 0 && slowInterpreters.MatchString(filepath.Base(args[0]))
}
