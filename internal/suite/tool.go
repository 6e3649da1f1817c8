package suite

import (
	"context"
	"errors"
)

// A Tool builds workers of a kind that no key of attrib.toml describes, such as
// a package's own benchmarks. The harness that makes the suite supplies it.
type Tool interface {
	// Subject names what it builds, for messages.
	Subject() string
	// Compiler names the program whose version goes into a run's header.
	Compiler() string
	// Identity holds all that decides the product, besides its sources.
	Identity() string
	// Sources returns the files that the product is made of.
	Sources(ctx context.Context, site Site) ([]string, error)
	// Build writes a program named "worker" to site.Out.
	Build(ctx context.Context, site Site) (Product, error)
	// OwnHarness is asked when today's harness does not build at a commit. To let
	// the commit use its own, it returns the note that says so, and else "".
	OwnHarness(commit string) (note string)
}

// ErrNoCases is a Tool's error for a tree in which there is nothing to measure.
var ErrNoCases = errors.New("it has no benchmarks")

// A Site is where one side is built.
type Site struct {
	Root string   // the top of the side's tree
	Out  string   // the folder for the product
	Env  []string // added to the environment of the commands
	// Place returns where a path of the project lies in the side's tree.
	Place func(path string) string
}

// A Product describes the files that a Tool wrote.
type Product struct {
	Command  string   // what built it, as a person would type it
	Counting string   // the name of a second worker that is built for counting, if there is one
	Notes    []string // what its counts leave out
	Warnings []string
	// Folders maps the folders that its line tables name to real ones: relative
	// to Root for the project's own, and absolute for the rest.
	Folders map[string]string
}
