package inputs

import (
	"io/fs"
	"syscall"
)

// changeTime moves even when a program sets a file's time back, as cp -p and tar do.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return 0
}
