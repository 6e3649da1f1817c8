// Package observe tells which files a command and its descendants use, and can
// turn their paths from one folder to another.
//
// A watched command starts as this program, which asks a tracer process to
// attach with ptrace, installs a seccomp filter, and becomes the real command.
// The filter stops only system calls that name a file. Nothing is loaded into
// the command, so static programs are seen too and no instruction is added to
// any. The command keeps its process id, its parent and its exit status. This
// needs no privilege and no namespace, and container runtimes allow it by default.
package observe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/host/proc"
)

// A Use is a set of things that were done with a path.
type Use uint8

// The uses of a path. One that was looked for and not found has them too.
const (
	Looked  Use = 1 << iota // its status was asked for, or it is a link that was followed
	Read                    // it was opened for reading
	Listed                  // its entries were read
	Ran                     // it was executed
	Written                 // it was made, changed or removed
	Turned                  // it was reached by a path that a Move turned
	Fresh                   // it was written before its content could be read
)

// Has reports whether u holds any of the other uses.
func (u Use) Has(other Use) bool { return u&other != 0 }

// A Move turns paths under one folder to the same place under another.
type Move struct{ From, To string }

// Rules say how a watched command's paths are turned. All paths are absolute and free of links.
type Rules struct {
	Moves []Move
	// Fixed holds folders that are never turned, though they lie under a Move.
	Fixed []string
	// Spare holds files and folders that are turned only if the other folder has its own.
	Spare []string
	// Links makes readlink one of the watched calls. C compilers make so many
	// that it would double the cost, and links that are followed are seen without it.
	Links bool
}

// A Watch collects the uses of every command that is started through it.
type Watch struct {
	dir    string
	prefix []string
}

const (
	rulesName = "rules.json"
	logName   = "log"
)

// Available returns nil if commands can be watched here, and else the reason.
func Available() error {
	if os.Getenv("ATTRIB_OBSERVE") == "off" {
		return errors.New("ATTRIB_OBSERVE is off")
	}
	return available()
}

// New returns a Watch, or the reason why there can be none.
func New(rules Rules) (*Watch, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	return newWatch(rules)
}

func newWatch(rules Rules) (*Watch, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(rules)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, rulesName), text, 0o600); err != nil {
		return nil, err
	}
	prefix, err := launcher(dir)
	return &Watch{dir: dir, prefix: prefix}, err
}

// Command returns the command line that runs args under the watch.
func (w *Watch) Command(args []string) []string {
	program := args[0]
	if filepath.Base(program) == program {
		if found, err := exec.LookPath(program); err == nil {
			program = found
		}
	}
	return slices.Concat(w.prefix, []string{program}, args)
}

// Context returns a context in which every command that package proc starts is watched.
func (w *Watch) Context(ctx context.Context) context.Context {
	return proc.Through(ctx, func(cmd *exec.Cmd) {
		cmd.Args = slices.Concat(w.prefix, []string{cmd.Path}, cmd.Args)
		cmd.Path = w.prefix[0]
	})
}

// Add notes uses that were seen elsewhere.
func (w *Watch) Add(uses map[string]Use) error {
	var records []byte
	for path, use := range uses {
		records = append(append(append(records, byte(use)), path...), 0)
	}
	log, err := os.OpenFile(filepath.Join(w.dir, logName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = log.Write(records)
	return errors.Join(err, log.Close())
}

// ErrIncomplete means that a watched process hid its paths, as one does that may not be debugged.
var ErrIncomplete = errors.New("a process did not let its paths be read")

// Uses returns what has been used so far, by absolute paths in which only the last part can be a link.
func (w *Watch) Uses() (map[string]Use, error) {
	log, err := os.ReadFile(filepath.Join(w.dir, logName))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return parseLog(log)
}

// parseLog reads records of one byte for the use, a path, and a zero byte.
// A record without a path stands for a use that was missed.
func parseLog(log []byte) (uses map[string]Use, err error) {
	uses = map[string]Use{}
	for {
		record, rest, whole := bytes.Cut(log, []byte{0})
		if !whole {
			return uses, err
		}
		log = rest
		if len(record) < 2 {
			err = ErrIncomplete
			continue
		}
		use, path := Use(record[0]), string(record[1:])
		if use.Has(Written) && !use.Has(Read) && !uses[path].Has(Read|Ran) {
			use |= Fresh
		}
		uses[path] |= use
	}
}
