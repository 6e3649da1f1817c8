package perfctr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	// ErrUnavailable is wrapped by the error for an event that the machine lacks.
	ErrUnavailable = errors.New("cannot be counted here")
	// ErrNotCounted means that the counters did not run for the whole time: other
	// users of the processor's counters displaced them, or the process ran on
	// another type of core.
	ErrNotCounted = errors.New("the counters did not run for the whole time")
)

// Instructions and cycles lead, so that they share a pass and their ratio is of one run.
var (
	hardwareEvents = []string{"instructions", "cycles", "branches", "branch-misses", "cache-references", "cache-misses", "L1-dcache-load-misses"}
	softwareEvents = []string{"task-clock", "page-faults"}
)

// Events returns the events that the package knows, by perf's own names. The
// kernel counts task-clock and page-faults itself, and the others need a
// performance monitoring unit (PMU). task-clock is in nanoseconds, and alone
// among them includes the kernel's work for the process.
func Events() []string { return slices.Concat(hardwareEvents, softwareEvents) }

// Cores are the CPUs of one type. The zero value stands for all CPUs of a
// processor that has only one type.
type Cores struct {
	name string
	cpus []int
	pmu  uint64 // the kernel's number for their PMU
}

// Name returns the kernel's name for the cores' PMU, such as "cpu_atom". It is
// empty unless the processor is hybrid.
func (c Cores) Name() string { return c.name }

// Check returns nil if the event can be counted, and else the cause. The error
// wraps [ErrUnavailable] if the machine lacks it, and fs.ErrPermission if the
// kernel refuses.
func (c Cores) Check(event string) error {
	if err := known([]string{event}); err != nil {
		return err
	}
	if err := c.try([]string{event}); !errors.Is(err, ErrNotCounted) {
		return err
	}
	if c.name != "" {
		return fmt.Errorf("%s %w: its counter opens, but does not run on the cores of %s; it may on another type of core", event, ErrUnavailable, c.name)
	}
	return fmt.Errorf("%s %w: its counter opens, but does not run", event, ErrUnavailable)
}

// Passes divides events into sets that can each be counted at once, by trying
// them. It fails if one of the events cannot be counted at all.
func (c Cores) Passes(events []string) ([][]string, error) {
	for _, event := range events {
		if err := c.Check(event); err != nil {
			return nil, err
		}
	}
	return pack(events, func(set []string) bool { return c.try(set) == nil }), nil
}

// pack puts each event into the first set that it fits.
func pack(events []string, fits func([]string) bool) (passes [][]string) {
	for _, event := range Events() {
		if !slices.Contains(events, event) {
			continue
		}
		i := slices.IndexFunc(passes, func(pass []string) bool { return fits(append(slices.Clip(pass), event)) })
		if i < 0 {
			i, passes = len(passes), append(passes, nil)
		}
		passes[i] = append(passes[i], event)
	}
	return passes
}

func known(events []string) error {
	if len(events) == 0 {
		return errors.New("there is no event to count")
	}
	for _, event := range events {
		if !slices.Contains(Events(), event) {
			return fmt.Errorf("there is no event %q; the events are %s", event, strings.Join(Events(), ", "))
		}
	}
	return nil
}

// Counters are one set of events, attached to a process. They are not safe for
// concurrent use.
type Counters struct {
	events []string
	groups []group // one for each thread that was there at the start
}

// Open attaches counters to a process: to every thread that it and its
// descendants have, and to all that they start later. The counters are off until
// Count. On a hybrid processor the caller must keep the process on these cores.
func (c Cores) Open(pid int, events []string) (*Counters, error) {
	if err := known(events); err != nil {
		return nil, err
	}
	groups, err := c.attach(pid, events)
	if err != nil {
		return nil, err
	}
	return &Counters{slices.Clone(events), groups}, nil
}

// Count switches the counters on, calls f, switches them off, and returns what
// the process did meanwhile, by event. An error from f is returned as it is.
func (c *Counters) Count(f func() error) (map[string]uint64, error) {
	if c.groups == nil {
		return nil, errors.New("the counters are closed")
	}
	// A reset would leave the times as they are, so this takes a difference.
	before, err := c.read()
	if err != nil {
		return nil, err
	}
	if err = c.set(true); err == nil {
		err = f()
	}
	if offErr := c.set(false); err == nil {
		err = offErr
	}
	if err != nil {
		return nil, err
	}
	after, err := c.read()
	if err != nil {
		return nil, err
	}
	return after.since(before, c.events)
}

// Close frees the counters. It may be called more than once.
func (c *Counters) Close() {
	for _, g := range c.groups {
		g.close()
	}
	c.groups = nil
}

func (c *Counters) set(on bool) (err error) {
	for _, g := range c.groups {
		err = errors.Join(err, g.set(on))
	}
	return err
}

// A reading is the counters' totals. Its times pass only while a thread is on a CPU.
type reading struct {
	enabled, running uint64
	values           []uint64
}

func (c *Counters) read() (reading, error) {
	sum := reading{values: make([]uint64, len(c.events))}
	for _, g := range c.groups {
		r, err := g.read()
		if err != nil {
			return reading{}, fmt.Errorf("cannot read the counters: %w", err)
		}
		sum.enabled += r.enabled
		sum.running += r.running
		for i, v := range r.values {
			sum.values[i] += v
		}
	}
	return sum, nil
}

func (r reading) since(before reading, events []string) (map[string]uint64, error) {
	if r.running-before.running < r.enabled-before.enabled {
		return nil, ErrNotCounted
	}
	counts := map[string]uint64{}
	for i, event := range events {
		counts[event] = r.values[i] - before.values[i]
	}
	return counts, nil
}
