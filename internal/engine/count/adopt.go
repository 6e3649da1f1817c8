package count

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// AdoptDumps has the dumps that the worker's descendants asked for read as the
// worker's own. It serves a worker that makes its calls in processes that it forks.
func (p *Process) AdoptDumps() error {
	entries, err := os.ReadDir(p.dumps.dir)
	if err != nil {
		return err
	}
	for i, entry := range entries {
		path := filepath.Join(p.dumps.dir, entry.Name())
		// A name without a number is that of the dump at a process's exit.
		if !strings.Contains(entry.Name(), ".") {
			_ = os.Remove(path)
			continue
		}
		if err := os.Rename(path, filepath.Join(p.dumps.dir, fmt.Sprintf("%d.%d", p.dumps.pid, i))); err != nil {
			return err
		}
	}
	return nil
}
