package gotool

import (
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

// An Overlay holds the files that a build sees in place of those on disk, by path.
type Overlay map[string]string

// A Patch replaces every Old in a file of the standard library. It adds no
// line, so that profiles still point into the real source.
type Patch struct {
	File, Old, New string
	Optional       bool   // Some versions of Go lack Old, or the file.
	Since, Before  string // These bound the versions of Go that it is for, such as "go1.27".
}

// isFor reports whether the patch is meant for a toolchain. One that was built
// from an unreleased commit has no valid version, and counts as the newest.
func (p Patch) isFor(tc Toolchain) bool {
	name, _, _ := strings.Cut(tc["GOVERSION"], " ")
	reached := func(v string) bool { return !version.IsValid(name) || version.Compare(name, v) >= 0 }
	return (p.Since == "" || reached(p.Since)) && (p.Before == "" || !reached(p.Before))
}

// After returns a patch that adds code behind an anchor.
func After(file, anchor, code string) Patch {
	return Patch{File: file, Old: anchor, New: anchor + " " + code}
}

// Patched returns a package of the standard library with its patches and its
// added file. The error says why the toolchain does not allow that.
func Patched(tc Toolchain, pkg, added string, patches []Patch) (Overlay, error) {
	dir := filepath.Join(tc["GOROOT"], "src", pkg)
	o := Overlay{filepath.Join(dir, "attrib.go"): added}
	for _, p := range patches {
		if !p.isFor(tc) {
			continue
		}
		path := filepath.Join(dir, p.File)
		text, patched := o[path]
		if !patched {
			// A file that cannot be read is as good as one that lacks Old.
			content, _ := os.ReadFile(path)
			text = string(content)
		}
		if strings.Contains(text, p.Old) {
			o[path] = strings.ReplaceAll(text, p.Old, p.New)
		} else if !p.Optional {
			return nil, UnknownPackage(tc, pkg)
		}
	}
	return o, nil
}

// UnknownPackage is the error for a package of the standard library that attrib cannot patch.
func UnknownPackage(tc Toolchain, pkg string) error {
	return fmt.Errorf("attrib does not know package %s as it is in %s", pkg, tc["GOVERSION"])
}

// reaching returns the request and the overlay in a form that Go accepts. Go keeps
// the toolchains that it downloads in the module cache, and takes no overlay for
// a path there. Through a link in the folder dir such a toolchain is like an
// installed one, and with -trimpath the link leaves no trace in a build.
func (r Request) reaching(ctx context.Context, o Overlay, dir string) (Request, Overlay, error) {
	tc, err := r.Toolchain(ctx)
	if err != nil || !tc.InModuleCache(tc["GOROOT"]) {
		return r, o, err
	}
	link := filepath.Join(dir, "go")
	r.program = filepath.Join(link, "bin", "go")
	r.Env = append(slices.Clip(r.Env), "GOROOT="+link, "GOTOOLCHAIN=local")
	moved := Overlay{}
	for path, text := range o {
		if within(tc["GOROOT"], path) {
			path = link + strings.TrimPrefix(path, tc["GOROOT"])
		}
		moved[path] = text
	}
	return r, moved, os.Symlink(tc["GOROOT"], link)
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
