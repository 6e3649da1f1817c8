package build

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/attrib/attrib/examples/bignum"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker/kit"
)

// Embedded unpacks the suite that attrib carries into the cache, laid out as
// in attrib's own module so that its Go worker finds the kit.
func Embedded() (*suite.Suite, error) {
	contents := map[string][]byte{"go.mod": []byte("module github.com/attrib/attrib\n\ngo 1.22\n")}
	for name, data := range kit.Files("go") {
		contents[path.Join("worker/kit/attrib", name)] = data
	}
	err := fs.WalkDir(bignum.Files, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			contents[path.Join("examples/bignum", name)], err = bignum.Files.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	root, err := cache.Files(contentKey(contents), func() (map[string][]byte, error) { return contents, nil })
	if err != nil {
		return nil, err
	}
	// The catalog comes from code, so it is kept for as long as this binary is.
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	binary, err := os.Stat(self)
	if err != nil {
		return nil, err
	}
	catalog, err := cache.Files(cache.Key("catalog", self, inputs.Stamp(binary)), func() (map[string][]byte, error) {
		var text bytes.Buffer
		err := bignum.WriteCatalog(&text)
		return map[string][]byte{"cases.tsv": text.Bytes()}, err
	})
	if err != nil {
		return nil, err
	}
	s, err := suite.Load(filepath.Join(root, "examples", "bignum"))
	if err != nil {
		return nil, err
	}
	s.Embedded, s.Catalog = true, suite.CatalogSource{File: filepath.Join(catalog, "cases.tsv")}
	return s, nil
}

// embeddedRoot returns the top of the module that Embedded laid out.
func embeddedRoot(s *suite.Suite) string { return filepath.Dir(filepath.Dir(s.Dir)) }
