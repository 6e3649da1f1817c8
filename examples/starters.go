// Package examples holds a small suite for each language. They are also what
// "attrib init" writes: [Starter] returns one.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed c/attrib.toml c/bench cpp/attrib.toml cpp/bench go/attrib.toml go/bench
//go:embed python/attrib.toml python/bench/worker.py lua/starter/attrib.toml lua/starter/bench
//go:embed rust/attrib.toml rust/bench/Cargo.toml rust/bench/src
var starters embed.FS

// Starter returns the files of a suite with two cases: attrib.toml, and a
// worker in the folder bench. The languages are go, c, cpp, rust, python and lua.
func Starter(language string) (fs.FS, error) {
	if language == "lua" {
		language = "lua/starter"
	}
	if _, err := fs.Stat(starters, language+"/attrib.toml"); err != nil {
		return nil, err
	}
	return fs.Sub(starters, language)
}
