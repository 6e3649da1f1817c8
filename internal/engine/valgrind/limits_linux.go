package valgrind

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/attrib/attrib/internal/host/proc"
)

func stackLimit() uint64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_STACK, &limit)
	return limit.Cur
}

// capOpenFiles lowers the limit that child processes get, if it is above most.
func capOpenFiles(ctx context.Context, most uint64) error {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur <= most {
		return nil
	}
	// Go raises its own limit and gives children the user's, which only a child can tell.
	var out strings.Builder
	cmd := exec.Command("/bin/sh", "-c", "ulimit -n")
	cmd.Stdout = &out
	if proc.Run(ctx, cmd) == nil {
		if users, err := strconv.ParseUint(strings.TrimSpace(out.String()), 10, 64); err == nil && users <= most {
			return nil
		}
	}
	limit.Cur = most
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("cannot lower the limit on open files for Valgrind: %w\nLower it yourself, as with ulimit -n 65536", err)
	}
	return nil
}
