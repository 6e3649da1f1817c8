//go:build !linux

package inputs

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }
