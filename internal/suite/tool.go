package suite

import (
	"context"
	"errors"
)

// A Tool builds one kind of worker. The keys build, go and cargo of attrib.toml
// each stand for one, and a harness that makes a suite supplies its own.
//
// A Tool need not know its sources: the files that its commands use are
// observed, if it starts them through package proc with the context that it is given.
type Tool interface {
	// Subject names what it builds, for messages.
	Subject() string
	// Compiler names the program whose version goes into a run's header.
	Compiler() string
	// Identity holds all that decides the product, besides files and variables.
	Identity() string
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
	Root string // the top of the side's tree
	Out  string // the folder for the product
	// Work is for intermediate files. A build folder of Cargo's or CMake's that
	// is left in it is there again at the next build, where that is safe.
	Work string
	Env  []string // the environment of the commands
	// Place returns where a path of the project lies in the side's tree.
	Place func(path string) string
}

// A Product describes the files that a Tool wrote.
type Product struct {
	Command  string   // what built it, as a person would type it
	Counting string   // the name of a second worker that is built for counting, if there is one
	Notes    []string // what its counts leave out
	Warnings []string
	// Read lists the files, found or not, that the Tool read itself and not through a command.
	Read []string
	// Folders maps the folders that its line tables name to real ones: relative
	// to Root for the project's own, and absolute for the rest.
	Folders map[string]string
}
