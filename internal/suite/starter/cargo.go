package starter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/attrib/attrib/internal/host/files"
)

// fitCrate keeps the worker a crate of its own, since a second binary in the
// user's would break "cargo run". It depends on their libraries.
func (p plan) fitCrate(dir, folder string) error {
	p.addKit("rust", folder+"/src")
	p.replace(folder+"/src/main.rs", "#[path = \"../../../../worker/kit/rust/attrib.rs\"]\n", "#[rustfmt::skip]\n")
	p[folder+"/.gitignore"] = []byte("/target\n")
	top, err := readManifest(dir)
	if err != nil || top == nil {
		return err
	}
	// The versions come from the project's lock file.
	p[folder+"/.gitignore"] = []byte("/target\n/Cargo.lock\n")
	for _, member := range top.members(dir) {
		m, err := readManifest(filepath.Join(dir, member))
		if err != nil {
			return err
		}
		if m == nil || m.Package.Name == "" || m.Lib["proc-macro"] == true {
			continue
		}
		if m.Lib != nil || exists(filepath.Join(dir, member, "src", "lib.rs")) {
			p[folder+"/Cargo.toml"] = fmt.Appendf(p[folder+"/Cargo.toml"], "%s = { path = %q }\n", m.Package.Name, path.Join("..", member))
		}
	}
	return nil
}

type manifest struct {
	Package   struct{ Name string }
	Lib       map[string]any
	Workspace struct{ Members, Exclude []string }
}

// readManifest returns nil for a folder without a Cargo.toml.
func readManifest(dir string) (*manifest, error) {
	file := filepath.Join(dir, "Cargo.toml")
	text, err := files.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	m := &manifest{}
	if err == nil {
		err = toml.Unmarshal(text, m)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return m, nil
}

// members returns the folders of the packages in dir: its own, and those of its workspace.
func (m *manifest) members(dir string) (members []string) {
	for _, pattern := range append([]string{"."}, m.Workspace.Members...) {
		found, _ := fs.Glob(os.DirFS(dir), path.Clean(pattern))
		for _, member := range found {
			excluded := slices.ContainsFunc(m.Workspace.Exclude, func(name string) bool { return path.Clean(name) == member })
			if !excluded && exists(filepath.Join(dir, member, "Cargo.toml")) {
				members = append(members, member)
			}
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}
