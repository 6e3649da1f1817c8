package gotool

import (
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

var added embed.FS

// An Overlay holds the files that a build sees in place of those on disk, by path.
type Overlay map[string]string

// A Patch replaces every Old in a file of the standard library. It adds no
// line, so that profiles still point into the real source.
type Patch struct {
	File, Old, New string
	Optional       bool // some versions of Go lack Old
}

// After returns a patch that adds code behind an anchor.
func After(file, anchor, code string) Patch {
	return Patch{File: file, Old: anchor, New: anchor + " " + code}
}

// Patched returns a package of the standard library with its patches and its
// added file. The error says why the toolchain does not allow that.
func Patched(tc Toolchain, pkg, added string, patches []Patch) (Overlay, error) {
	if tc.InModuleCache(tc["GOROOT"]) {
		return nil, fmt.Errorf("%s is a downloaded toolchain, whose sources Go lets no build replace", tc["GOVERSION"])
	}
	dir := filepath.Join(tc["GOROOT"], "src", pkg)
	o := Overlay{filepath.Join(dir, "attrib.go"): added}
	for _, p := range patches {
		path := filepath.Join(dir, p.File)
		if _, ok := o[path]; !ok {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, UnknownPackage(tc, pkg)
			}
			o[path] = string(text)
		}
		if !p.Optional && !strings.Contains(o[path], p.Old) {
			return nil, UnknownPackage(tc, pkg)
		}
		o[path] = strings.ReplaceAll(o[path], p.Old, p.New)
	}
	return o, nil
}

// UnknownPackage is the error for a package of the standard library that attrib cannot patch.
func UnknownPackage(tc Toolchain, pkg string) error {
	return fmt.Errorf("attrib does not know package %s as it is in %s", pkg, tc["GOVERSION"])
}

// write saves the overlay in a new temporary folder, and returns the file that
// the flag -overlay takes.
func (o Overlay) write() (string, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for path, text := range o {
		replace[path] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[path], []byte(text), 0o666); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, index, 0o666)
}
