package valgrind

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

// refused lists the options under which a count would be wrong or unreadable,
// by how their names begin.
var refused = []struct {
	starts []string
	reason string
}{
	{[]string{"tool", "command-line-only", "help", "version"}, "attrib needs Callgrind to run the program"},
	{[]string{"instr-atstart", "collect-atstart", "toggle-collect", "zero-before", "run-libc-freeres", "run-cxx-freeres"}, "it changes which instructions are counted"},
	{[]string{"dump-", "callgrind-out-file", "combine-dumps", "compress-mangled", "vgdb", "wait-for-gdb"}, "attrib decides when and how counts are written"},
	{[]string{"separate-callers"}, "attrib sets it from --depth"},
	{[]string{"separate-", "demangle", "fn-skip", "fn-group", "skip-direct-rec"}, "attrib finds a case's calls by their stacks, which it changes"},
	{[]string{"cache-sim", "branch-sim", "simulate-cache"}, "attrib sets it from its own --cache-sim"},
	{[]string{"collect-systime", "cacheuse"}, "its events do not repeat from run to run, or do not belong to one call"},
	{[]string{"trace-children", "aspace-minaddr"}, "attrib decides which processes are counted, and where they lie in memory"},
	{[]string{"log-", "xml", "input-fd", "gen-suppressions"}, "attrib reads Valgrind's messages, and the program's input and output are in use"},
}

// CheckOptions refuses a user's options for Valgrind that are none, or would break a count.
func CheckOptions(options []string) error {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		// Valgrind also takes an option with its tool's name in front.
		name = strings.TrimPrefix(strings.TrimLeft(name, "-"), "callgrind:")
		if !strings.HasPrefix(option, "-") || name == "" || strings.ContainsAny(name, " \t") {
			return fmt.Errorf("%q is no option of Valgrind's.\nGive each by itself and in one word, as in --max-threads=9000", option)
		}
		if option == "-h" {
			name = "help"
		}
		// Under record, this is how to leave out a child that Valgrind cannot run.
		if strings.HasPrefix(name, "trace-children-skip") {
			continue
		}
		for _, r := range refused {
			for _, start := range r.starts {
				if strings.HasPrefix(name, start) {
					return fmt.Errorf("the Valgrind option %s is refused: %s.\nTake it out of --valgrind-option, or of valgrind = […] in attrib.toml", option, r.reason)
				}
			}
		}
	}
	return nil
}

// tryExtra has Valgrind judge the user's options once, so that no worker is blamed for them.
func (t *Tool) tryExtra(ctx context.Context) error {
	if len(t.Extra) == 0 {
		return nil
	}
	args := append(t.Args(Options{}, os.DevNull), "--instr-atstart=no", "--vgdb=no", "/bin/sh", "-c", ":")
	var complaint proc.Tail
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append([]string{}, t.Env()...)
	cmd.Stderr = &complaint
	if err := proc.Run(ctx, cmd); err != nil {
		return fmt.Errorf("with %s, Valgrind %s does not run: %w\n%s\n`valgrind --tool=callgrind --help` lists its options", strings.Join(t.Extra, " "), t.Version, err, complaint.Lines(5))
	}
	return nil
}
