//go:build !linux || !(amd64 || arm64)

package observe

import "errors"

// CanTurn reports whether Moves take effect on this kind of machine.
const CanTurn = false

func available() error { return errors.New("that takes Linux on x86-64 or arm64") }

func launcher(string) ([]string, error) { return nil, available() }
