//go:build !linux

package proc

import (
	"errors"
	"os"
)

// Observe needs Linux.
func Observe(int, *os.File) (State, bool) { return State{}, false }

// Reading needs Linux.
func Reading(int) bool { return false }

// Inspect needs Linux.
func Inspect(int) (Image, error) { return Image{}, errors.ErrUnsupported }
