package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// takeCommand makes what follows -- the suite, and reports whether there is such a command.
func (s *suiteFlags) takeCommand(cmd *cobra.Command, a *app, args []string) bool {
	if cmd.ArgsLenAtDash() != 0 || len(args) == 0 {
		return false
	}
	if cmd.Name() == "case" && len(args) == 1 && isID(args[0]) {
		return false
	}
	s.asked.Command = args
	// Every run must read the same input, and only a file can be read again.
	info, err := os.Stdin.Stat()
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		s.input, _ = filepath.EvalSymlinks("/proc/self/fd/0")
	case info.Mode()&os.ModeNamedPipe != 0:
		a.log.Note("the command gets no input from a pipe, since it runs many times; to give it some, use < FILE")
	}
	return true
}

// shellSigns matches a path, or a line that only a shell could read.
var shellSigns = regexp.MustCompile(`^\.{0,2}/|[<>|;&]`)

// isID reports whether the one word after -- is a case's id, which may be put there in case it starts with a dash.
func isID(word string) bool {
	first, _, _ := strings.Cut(word, " ")
	_, err := exec.LookPath(first)
	return err != nil && !shellSigns.MatchString(word)
}
