package count

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
)

// errObserved asks for a case to be counted again in a worker that is not observed.
var errObserved = errors.New("vgdb cannot attach to a worker whose files are observed")

// vgdb sends Callgrind a command from outside, once the worker is waiting for its next.
func (p *Process) vgdb(command ...string) error {
	if p.Backend.Program.Confined() {
		return fmt.Errorf("worker %q can only be counted through vgdb, which cannot attach while attrib keeps the worker out of the working tree.\n"+
			"Have it name the project's files by relative paths, or build it with the C or Rust kit", p.Backend.Name)
	}
	if p.Options.Observed && !p.unseen {
		return errObserved
	}
	for deadline := time.Now().Add(2 * time.Second); !proc.Reading(p.dumps.pid) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	program := filepath.Join(filepath.Dir(p.tool.Path), "vgdb")
	if _, err := os.Stat(program); err != nil {
		program = "vgdb"
	}
	args := []string{"--vgdb-prefix=" + filepath.Join(filepath.Dir(p.dumps.dir), "vgdb"), "--pid=" + strconv.Itoa(p.dumps.pid), "--max-invoke-ms=10", "--cmd-time-out=60"}
	var output proc.Tail
	cmd := exec.Command(program, append(args, command...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := proc.Run(p.ctx, cmd); err != nil {
		return fmt.Errorf("worker %q can only be counted through vgdb, which failed: %w\n%s\nAllow ptrace, or build the worker with the C or Rust kit", p.Backend.Name, err, output.Lines(5))
	}
	return nil
}
