package pipeline

import (
	"context"
	"time"

	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

// A Spec says all that one run is to do.
type Spec struct {
	Source  Source
	Choice  Choice
	Against Against

	Check    Checking
	Count    *Counting // nil if nothing is to be counted
	Clock    Timing
	Sampling Sampling

	// Heap asks where each case allocates, and not only one whose memory moved.
	Heap bool
	// Assembly asks for the instructions of one case's hot functions, in its Detail.
	Assembly bool

	// Functions says that every case's functions are shown, and not only those of one that moved or has a profile.
	Functions bool

	Profiles Scope
	OutDir   string // for the profiles
	// CatalogCopy, if set, is where the caller will write the selected rows. The
	// result then says how to run each worker on that file by hand.
	CatalogCopy string

	Verdict store.Options
	Gate    gate.Rules
	// Ungated leaves the suite's limits out of the gate.
	Ungated bool
	// Unjudged keeps both sides' cases in the run, and compares none of them.
	Unjudged bool
}

// A Source names a suite. With none of Dir, Worker and Query, it is the nearest
// attrib.toml, or else the embedded suite.
type Source struct {
	Dir             string
	Worker, Catalog string
	Query           suite.Query
	Env             []string      // NAME=value, or NAME to pass it on
	Timeout         time.Duration // of each command to a worker
	Valgrind        []string      // options that follow the suite's own
}

// A Choice picks cases and backends.
type Choice struct {
	Selection suite.Selection
	Backends  []string // by name; empty means all
	// One, if set, names the only case, in place of Selection.
	One string
	// Everywhere takes each case on every backend that has it, and not only on
	// the first. Only the first backend then has a baseline, since the others
	// are other people's code.
	Everywhere bool
	// Whole refuses a run that lacks one of the suite's backends.
	Whole bool
	Shard shard.Shard
}

// Against names the other side. At most one field is set.
type Against struct {
	Commit string
	Worker string // the path of a worker that is already built
	Saved  string // the path of a saved run
}

// Given reports whether there is another side.
func (a Against) Given() bool { return a != Against{} }

// Checking says what is done with the cases' results.
type Checking int

// The ways of checking.
const (
	NoCheck Checking = iota
	// CheckSides runs each side once before it is measured, and warns if they differ.
	CheckSides
	// CheckBackends compares each case's results across backends.
	CheckBackends
	// RequireAgreement is CheckBackends, and measures nothing if a case disagrees or fails.
	RequireAgreement
)

// An Engine makes counts.
type Engine interface {
	Name() string
	Count(ctx context.Context, requests []count.Request, opts count.Options) []count.Count
	// CountsWork reports whether instructions are among its events.
	CountsWork() bool
	// Describe returns facts for the header of a run, and notes for its readers.
	Describe(compared bool) (facts map[string]any, notes []string)
}

// Counting says how cases are counted.
type Counting struct {
	Engine  Engine // nil for Callgrind
	Options count.Options
	Window  count.Window // for all cases; zero lets each choose
	// Thorough follows each case through a whole long run, however many cases there are.
	Thorough bool
	// Fresh takes every count again, whatever is remembered.
	Fresh bool
}

// A Scope says which cases get something that takes time.
type Scope int

// The scopes.
const (
	NoCases Scope = iota
	MovedCases
	AllCases
)

func (s Scope) has(o Outcome) bool { return s == AllCases || s == MovedCases && o.Moved }

// Timing says which cases are timed, and how.
type Timing struct {
	Cases Scope
	Pairs clock.Plan
	// Rotation, if set, times the backends of each case side by side, in place of
	// timing each case in fresh pairs.
	Rotation *Rotation
}

// A Rotation says how backends are timed side by side, and groups ranked.
type Rotation struct {
	Target  time.Duration // the least length of a sample
	Repeats int
	Once    bool
	// Comparable raises Repeats until two saved runs of this size could give a verdict.
	Comparable bool
	// These hold for groups, and 0 stands for their own defaults.
	GroupTarget  time.Duration
	GroupSamples int
}

// Sampling says whether perf samples the calls.
type Sampling struct {
	Profile bool          // for a profile, where the engine gives none
	Stalls  bool          // to set each function's time against its instructions
	Length  time.Duration // 0 for the default
}
