package count

import (
	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

// A Strategy cuts a case's calls out of what Callgrind dumps. One value serves
// one process at a time, and may remember what it has learnt about it.
type Strategy interface {
	// Traits says how the backend's processes are to be run.
	Traits(b *backend.Backend) Traits
	// Args returns Callgrind's options. The folder scratch lasts as long as the process.
	Args(b *backend.Backend, scratch string) []string
	// Start prepares a process that has just started.
	Start(p *Process) error
	// Count fills in a reading of a window's calls, and says in it which it counted.
	Count(p *Process, c suite.Case, w Window, r *Reading) error
}

// Traits are what the engine must know about a strategy.
type Traits struct {
	// Flat says that stacks would be thrown away, so Callgrind need keep none.
	Flat bool
	// Coarse says that dumps without lines and addresses usually suffice.
	Coarse bool
	// Shallow says that a count of one thread comes out the same with one caller in each stack.
	Shallow bool
	// Fragile says that a process is unfit for more after a case has failed in it.
	Fragile bool
	// Vgdb says that vgdb will be needed, which cannot attach to an observed worker.
	Vgdb bool
	// Trigger, if set, is in the reason for each dump that holds calls. Other dumps are thrown away.
	Trigger string
}

// A repeater can confirm a reading from the totals of its dumps alone.
type repeater interface {
	repeat(p *Process, c suite.Case, earlier *Reading) (instructions int64, err error)
}

// A retryError asks for a case to be counted again in a new process, with stacks, lines
// and addresses, and perhaps with another strategy.
type retryError struct {
	reason string
	with   Strategy // for this case alone; nil keeps the strategy
}

func (e *retryError) Error() string { return e.reason }
