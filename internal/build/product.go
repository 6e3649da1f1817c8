package build

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/host/files"
)

const (
	outName      = "out"
	manifestName = "product.json"

	// Where the prefix maps put a build's folders. The root's name is the same
	// for every checkout, and still leads a debugger started there to the sources.
	mappedRoot = "/proc/self/cwd"
	mappedKit  = "/attrib-kit"
	mappedWork = "/attrib-work"
)

// A product is what is known of a build, and is kept beside it in the cache.
type product struct {
	Hash     string // of the code and data that it loads
	Command  string
	Compiler string
	Counting string   // the name of a second worker, built for counting
	Prefixes []prefix // the first that matches a source's path applies
	Warnings []string
	Notes    []string

	// Stamps holds the size and time of the product's own files, and of sources
	// that its line tables name. These catch what the key's sources leave out.
	Stamps map[string]string
}

// A prefix moves a folder. A relative To starts at the project's root.
type prefix struct{ From, To string }

func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// contentStamp is stamp for a file that may be rewritten unchanged.
func contentStamp(path string) string {
	hash, _ := fileHash(path)
	return stamp(path) + "\n" + hash
}

func unchanged(path, saved string) bool {
	quick, hash, _ := strings.Cut(saved, "\n")
	if stamp(path) == quick {
		return true
	}
	now, err := fileHash(path)
	return err == nil && now == hash
}

func (t *task) save(entry string) error {
	data, err := json.Marshal(t.product)
	if err != nil {
		return err
	}
	if err := files.Write(filepath.Join(entry, manifestName), data); err != nil {
		return err
	}
	return cache.Seal(entry)
}

// load takes the task's product from the cache, if it is there and whole.
func (t *task) load(key string) bool {
	var found product
	entry, ok := cache.Find(key, func(dir string) bool {
		found = product{}
		data, err := os.ReadFile(filepath.Join(dir, manifestName))
		if err != nil || json.Unmarshal(data, &found) != nil {
			return false
		}
		for path, saved := range found.Stamps {
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, outName, path)
			}
			if !unchanged(path, saved) {
				return false
			}
		}
		return true
	})
	if ok {
		t.out, t.product = filepath.Join(entry, outName), found
	}
	return ok
}

// sourcePath returns a path from the product's line tables as a profile shows
// it: relative if it is the project's own, else absolute.
func (t *task) sourcePath(path string) string {
	if path == "" || path == "???" {
		return ""
	}
	path = filepath.Clean(path)
	for _, p := range append([]prefix{{mappedKit, t.kit}}, t.product.Prefixes...) {
		if rel, ok := within(p.From, path); ok {
			return t.fromRoot(filepath.Join(p.To, rel))
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	// A relative path is the project's, if it is there, or a system library's.
	for _, dir := range []string{t.recipe.Dir, t.Root} {
		if rel, ok := within(t.Root, filepath.Join(dir, path)); ok && stamp(filepath.Join(dir, path)) != "" {
			return t.fromRoot(rel)
		}
	}
	return filepath.Join("/elsewhere", strings.TrimLeft(path, "./"))
}

func (t *task) fromRoot(path string) string {
	// Nobody works in the embedded suite's folder, so pprof needs its whole path.
	if !filepath.IsAbs(path) && (t.embedded || !filepath.IsLocal(path)) {
		return filepath.Join(t.Root, path)
	}
	return path
}
