package command

import (
	"context"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/attrib/attrib/internal/engine/record"
	"github.com/attrib/attrib/internal/suite"
)

// Suite returns the suite of one command, which runs in the working folder.
// A single word that is no program is taken for a shell line.
func (Harness) Suite(_ context.Context, q suite.Query) (*suite.Suite, error) {
	dir, err := suite.RealDir(".")
	if err != nil {
		return nil, err
	}
	recipe := suite.Recipe{Dir: dir, Run: []string{suite.AnyProgram}}
	c := suite.Command{ID: shellquote.Join(q.Args...)}
	program := q.Args[0]
	switch cannotRun := (record.Command{Args: q.Args}).Check(); {
	case cannotRun != nil && len(q.Args) == 1 && strings.ContainsAny(program, " \t\n<>|;&"):
		c.ID, c.Run = program, program
	case cannotRun != nil:
		return nil, cannotRun
	case isBuilt(program):
		// As a prebuilt worker it can have another set against it, and is never taken for a commit's.
		recipe.Run = nil
		recipe.Prebuilt, err = filepath.Abs(program)
		c.Run = strings.TrimSpace(`"$ATTRIB_OUT" ` + shellquote.Join(q.Args[1:]...))
	case strings.Contains(program, "/"):
		c.Run = c.ID
	default:
		// Its path keeps it from being taken for a built-in command, such as echo.
		path, _ := exec.LookPath(program)
		c.Run = shellquote.Join(append([]string{path}, q.Args[1:]...)...)
	}
	if err != nil {
		return nil, err
	}
	if q.Input != "" {
		c.Run = "exec < " + shellquote.Join(q.Input) + "; " + c.Run
	}
	if err := c.Check(); err != nil {
		return nil, err
	}
	recipe.Data = suite.Inputs(dir, c)
	s, err := suite.Around(dir, nil)
	if err != nil {
		return nil, err
	}
	s.Dir, s.Backends = dir, []suite.Backend{{Name: "command", Commands: []suite.Command{c}, Recipe: recipe}}
	return s, nil
}

// isBuilt reports whether a program is a binary that is named by its own path.
// A link, such as a virtual environment's python, must be started where it lies.
func isBuilt(program string) bool {
	info, err := os.Lstat(program)
	if err != nil || !strings.Contains(program, "/") || !info.Mode().IsRegular() {
		return false
	}
	file, err := elf.Open(program)
	return err == nil && file.Close() == nil
}
