package harness

import "github.com/attrib/attrib/internal/suite"

// Asked holds the ways of naming the benchmarks that a project has already.
type Asked struct {
	Go      []string // packages
	Cargo   bool
	Pytest  []string // paths
	Command []string // a program and its arguments
}

// Queries returns one for each way that is used.
func (a Asked) Queries() (queries []suite.Query) {
	for _, q := range []suite.Query{{Harness: "go", Args: a.Go}, {Harness: "pytest", Args: a.Pytest}, {Harness: "command", Args: a.Command}} {
		if len(q.Args) > 0 {
			queries = append(queries, q)
		}
	}
	if a.Cargo {
		queries = append(queries, suite.Query{Harness: "cargo"})
	}
	return queries
}
