package suite

// A Query asks a harness for the suite of the benchmarks that a project has already.
type Query struct {
	Harness string   // its name
	Args    []string // what to look in, such as packages or files
	Input   string   // a file for a command's standard input
	Tags    string   // build tags or features, joined by commas
	File    *Suite   // the attrib.toml that asks, or nil for a command line
}
