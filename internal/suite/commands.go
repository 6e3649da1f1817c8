package suite

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A Command is a case that is one run of a shell line.
type Command struct {
	ID     string
	Run    string
	Reset  string // It runs before each run, and is not measured.
	Status int    // the exit status that is expected
}

// settleCommands reads the backend's [backend.commands] table, if it has one.
func (b *Backend) settleCommands(suiteDir string) (err error) {
	if len(b.RawCommands) == 0 {
		return nil
	}
	if len(b.Run) > 0 {
		return errors.New("run starts a worker, and [backend.commands] takes the place of one; keep one of them")
	}
	b.Commands, err = readCommands("", b.RawCommands)
	if err != nil {
		return err
	}
	slices.SortFunc(b.Commands, func(x, y Command) int { return strings.Compare(x.ID, y.ID) })
	for i, c := range b.Commands[1:] {
		if c.ID == b.Commands[i].ID {
			return fmt.Errorf("two commands are named %q; rename one", c.ID)
		}
	}
	b.Run = []string{AnyProgram}
	if b.Data == nil {
		dir := b.Dir
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(suiteDir, dir)
		}
		b.Data = Inputs(dir, b.Commands...)
	}
	return nil
}

// Inputs returns the patterns of the files under dir that some commands read
// with <. Both sides must get the same, and a commit may be older than they are.
func Inputs(dir string, commands ...Command) (patterns []string) {
	for _, c := range commands {
		file, err := ParseShell(c.Run)
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(file) {
			redirect, ok := node.(*syntax.Redirect)
			if !ok || redirect.Op != syntax.RdrIn {
				continue
			}
			path, _ := expand.Literal(nil, redirect.Word)
			if filepath.IsAbs(path) {
				path, _ = filepath.Rel(dir, path)
			}
			if info, err := os.Stat(filepath.Join(dir, path)); err == nil && info.Mode().IsRegular() && filepath.IsLocal(path) {
				patterns = append(patterns, Literal(path))
			}
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

var globSigns = regexp.MustCompile(`[*?\[\]{}\\]`)

// Literal returns the pattern that matches only this path.
func Literal(path string) string { return globSigns.ReplaceAllString(path, `\$0`) }

// AnyProgram stands in the run of a backend whose commands name their programs
// themselves. Like a script, such a backend needs its side's whole tree.
const AnyProgram = "/bin/sh"

var commandKeys = []string{"run", "reset", "status"}

func readCommands(prefix string, table map[string]any) (commands []Command, err error) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		id := prefix + name
		fields, isTable := table[name].(map[string]any)
		if !isTable {
			fields = map[string]any{"run": table[name]}
		}
		// TOML makes a table of an id that holds a dot and has no quotes.
		if len(fields) > 0 && !hasCommandKey(fields) {
			inner, err := readCommands(id+".", fields)
			if err != nil {
				return nil, err
			}
			commands = append(commands, inner...)
			continue
		}
		c, err := readCommand(id, fields)
		if err != nil {
			return nil, fmt.Errorf("command %q: %w", id, err)
		}
		commands = append(commands, c)
	}
	return commands, nil
}

func hasCommandKey(fields map[string]any) bool {
	return slices.ContainsFunc(commandKeys, func(key string) bool {
		_, isTable := fields[key].(map[string]any)
		return fields[key] != nil && !isTable
	})
}

func readCommand(id string, fields map[string]any) (Command, error) {
	c := Command{ID: id}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text, isText := fields[key].(string)
		number, isNumber := fields[key].(int64)
		switch {
		case !slices.Contains(commandKeys, key):
			return c, fmt.Errorf("unknown key %q; the keys are %s", key, strings.Join(commandKeys, ", "))
		case key == "status" && (!isNumber || number < 0 || number > 255):
			return c, errors.New("status must be a number from 0 to 255, without quotes")
		case key == "status":
			c.Status = int(number)
		case !isText:
			return c, fmt.Errorf("expected a shell line in quotes, not %v", fields[key])
		case key == "run":
			c.Run = text
		default:
			c.Reset = text
		}
	}
	return c, c.Check()
}

// Check says why the command cannot be run, if that shows in its text.
func (c Command) Check() error {
	if strings.TrimSpace(c.ID) == "" {
		return errors.New("it has no name")
	}
	if strings.TrimSpace(c.Run) == "" {
		return errors.New("there is nothing to run; give a shell line, or a table with run = '…'")
	}
	for _, line := range []string{c.Run, c.Reset} {
		if _, err := ParseShell(line); err != nil {
			return err
		}
	}
	return nil
}

// ParseShell reads a command's line.
func ParseShell(line string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, fmt.Errorf("%q is no shell line: %w", line, err)
	}
	return file, nil
}
