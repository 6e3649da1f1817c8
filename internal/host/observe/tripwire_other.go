//go:build !linux

package observe

// Tripwire notices nothing on this system.
func Tripwire([]string) (opened func() []string) { return func() []string { return nil } }
