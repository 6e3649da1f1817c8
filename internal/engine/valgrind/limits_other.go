//go:build !linux

package valgrind

import "context"

func stackLimit() uint64 { return 0 }

func capOpenFiles(context.Context, uint64) error { return nil }
