//go:build !linux

package perfctr

import "fmt"

// CoresLike returns the cores of the same type as a CPU.
func CoresLike(cpu int) Cores { return coresLike(cpu, nil, nil) }

type group struct{}

func (group) set(bool) error         { return nil }
func (group) read() (reading, error) { return reading{}, nil }
func (group) close()                 {}

func (c Cores) attach(_ int, events []string) ([]group, error) { return nil, c.try(events) }

func (Cores) try(events []string) error {
	return fmt.Errorf("%s %w: perf events need Linux", events[0], ErrUnavailable)
}
