//go:build !linux

package proc

// Members returns no processes, since only Linux shows them.
func Members(int) []int { return nil }
