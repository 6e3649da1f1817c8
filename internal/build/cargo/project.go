package cargo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/suite"
)

const (
	manifestName = "Cargo.toml"
	lockName     = "Cargo.lock"
)

// A manifest holds what Cargo takes only from the top of a workspace.
type manifest struct {
	Workspace *struct{}
	Profile   map[string]any
	Patch     map[string]map[string]any
}

// A joining is what lets a worker's crate be built as a member of the project would be.
//
// The crate is a workspace of its own, since commits from before it was written
// do not list it as a member. Cargo would then ignore the project's profiles, patches and lock file.
type joining struct {
	args []string // for Cargo
	read []string

	lock    string // the crate's lock file, if it was changed
	oldLock []byte // nil if there was none
}

// join gives a crate the settings of the project around it, if it is a workspace of its own.
func join(site suite.Site, crate string) (*joining, error) {
	j := &joining{}
	own, err := j.manifest(crate)
	if err != nil || own == nil || own.Workspace == nil {
		return j, err
	}
	top, project, err := j.findProject(site.Root, crate)
	if err != nil || project == nil {
		return j, err
	}
	config := map[string]any{}
	// A crate with settings of its own keeps them.
	if own.Profile == nil && project.Profile != nil {
		config["profile"] = withoutDebugSettings(project.Profile)
	}
	if own.Patch == nil && project.Patch != nil {
		config["patch"] = withWholePaths(project.Patch, top)
	}
	if len(config) > 0 {
		text, err := toml.Marshal(config)
		if err != nil {
			return nil, err
		}
		file := filepath.Join(site.Work, "project.toml")
		if err := os.WriteFile(file, text, 0o644); err != nil {
			return nil, err
		}
		j.args = []string{"--config", file}
	}
	return j, j.pin(filepath.Join(crate, lockName), filepath.Join(top, lockName))
}

// manifest returns nil for a folder without one.
func (j *joining) manifest(dir string) (*manifest, error) {
	file := filepath.Join(dir, manifestName)
	j.read = append(j.read, file)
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

// findProject returns the nearest workspace above a crate or, if there is none within root, the nearest package.
func (j *joining) findProject(root, crate string) (top string, project *manifest, err error) {
	for dir := crate; dir != root && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		m, err := j.manifest(dir)
		switch {
		case err != nil:
			return "", nil, err
		case m != nil && m.Workspace != nil:
			return dir, m, nil
		case m != nil && project == nil:
			top, project = dir, m
		}
	}
	return top, project, nil
}

// withoutDebugSettings leaves line tables to attrib. They change no code.
func withoutDebugSettings(profiles map[string]any) map[string]any {
	if release, ok := profiles["release"].(map[string]any); ok {
		delete(release, "debug")
		delete(release, "strip")
		delete(release, "split-debuginfo")
	}
	return profiles
}

func withWholePaths(patches map[string]map[string]any, top string) map[string]map[string]any {
	for _, crates := range patches {
		for _, patch := range crates {
			table, _ := patch.(map[string]any)
			if path, ok := table["path"].(string); ok && !filepath.IsAbs(path) {
				table["path"] = filepath.Join(top, path)
			}
		}
	}
	return patches
}

// pin makes the crate's lock file hold the project's versions. Cargo keeps them, and adds what is missing.
func (j *joining) pin(own, project string) error {
	j.read = append(j.read, own, project)
	pinned, err := files.ReadText(project)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	old, err := os.ReadFile(own)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	merged, err := mergeLocks(pinned, old)
	if err != nil {
		return fmt.Errorf("cannot join %s and %s: %w", project, own, err)
	}
	j.lock, j.oldLock = own, old
	return os.WriteFile(own, merged, 0o644)
}

// leave puts the crate's lock file back as it was.
func (j *joining) leave() error {
	switch {
	case j.lock == "":
		return nil
	case j.oldLock == nil:
		return os.Remove(j.lock)
	}
	return os.WriteFile(j.lock, j.oldLock, 0o644)
}

type lockFile struct {
	Version int              `toml:"version,omitempty"`
	Package []map[string]any `toml:"package"`
}

// mergeLocks returns the project's lock file, with those packages of the crate's own that the project does not have.
func mergeLocks(project, own []byte) ([]byte, error) {
	if own == nil {
		return project, nil
	}
	var merged, extra lockFile
	if err := errors.Join(toml.Unmarshal(project, &merged), toml.Unmarshal(bytes.TrimPrefix(own, []byte("\ufeff")), &extra)); err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, p := range merged.Package {
		known[fmt.Sprint(p["name"])] = true
	}
	for _, p := range extra.Package {
		if !known[fmt.Sprint(p["name"])] {
			// Its own list may name versions that are gone. Cargo prefers any version that the file holds.
			delete(p, "dependencies")
			merged.Package = append(merged.Package, p)
		}
	}
	return toml.Marshal(merged)
}

// Override returns the toolchain that `rustup override` has tied to dir or a
// folder above it, or "". It also returns the file that holds such overrides.
func Override(dir string, env map[string]string) (toolchain, file string) {
	file = filepath.Join(cmp.Or(env["RUSTUP_HOME"], filepath.Join(env["HOME"], ".rustup")), "settings.toml")
	var settings struct{ Overrides map[string]string }
	text, err := files.ReadText(file)
	if err != nil || toml.Unmarshal(text, &settings) != nil || env["RUSTUP_TOOLCHAIN"] != "" {
		return "", file
	}
	for ; ; dir = filepath.Dir(dir) {
		if toolchain := strings.TrimSpace(settings.Overrides[dir]); toolchain != "" {
			return toolchain, file
		}
		// A nearer toolchain file wins, and is found in a side's tree too.
		hasFile := slices.ContainsFunc([]string{"rust-toolchain", "rust-toolchain.toml"}, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		})
		if hasFile || dir == filepath.Dir(dir) {
			return "", file
		}
	}
}
