// Package kit holds the serving side of the worker protocol: one kit for each
// language, as source that a worker includes or imports.
//
// attrib offers the C, Rust, Python and Lua kits to every build in the folder
// $ATTRIB_KIT. The Go kit is the package in the folder attrib, and is copied
// into the module that uses it.
package kit

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:embed */*.*
var sources embed.FS

var folders = map[string]string{"c": "c", "cpp": "c", "go": "attrib", "rust": "rust", "python": "python", "lua": "lua"}

// Files returns the source files of one language's kit, by name. The
// languages are c, cpp, go, rust, python and lua; any other has no files.
func Files(language string) map[string][]byte {
	files := map[string][]byte{}
	entries, _ := fs.ReadDir(sources, folders[language])
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			files[name], _ = sources.ReadFile(path.Join(folders[language], name))
		}
	}
	return files
}
