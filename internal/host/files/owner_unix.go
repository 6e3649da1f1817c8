//go:build unix

package files

import (
	"fmt"
	"os"
	"syscall"
)

// ownedByUser guards a cache in a shared folder: workers are run from it.
func ownedByUser(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || !info.IsDir() {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	return nil
}
