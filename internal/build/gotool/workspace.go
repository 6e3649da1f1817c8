package gotool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// FindWorkspace returns the go.work that the go command uses in dir, or "",
// given the value of GOWORK. It also returns the files that decide that.
func FindWorkspace(dir, gowork string) (file string, looked []string) {
	if settings := settingsFile(); gowork == "" && settings != "" {
		looked = append(looked, settings)
		text, _ := os.ReadFile(settings)
		for line := range strings.Lines(string(text)) {
			if value, ok := strings.CutPrefix(strings.TrimSpace(line), "GOWORK="); ok {
				gowork = value
			}
		}
	}
	if gowork == "off" {
		return "", looked
	}
	if gowork != "" && gowork != "auto" {
		if _, err := os.Stat(gowork); err != nil || !filepath.IsAbs(gowork) {
			return "", looked // The go command says what is wrong with it.
		}
		return gowork, append(looked, gowork)
	}
	for ; ; dir = filepath.Dir(dir) {
		file = filepath.Join(dir, "go.work")
		looked = append(looked, file)
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return file, looked
		}
		if dir == filepath.Dir(dir) {
			return "", looked
		}
	}
}

// settingsFile returns the file that `go env -w` writes, or "".
func settingsFile() string {
	switch file := os.Getenv("GOENV"); file {
	case "off":
		return ""
	case "":
		dir, err := os.UserConfigDir()
		if err != nil {
			return ""
		}
		return filepath.Join(dir, "go", "env")
	default:
		return file
	}
}

// MoveWorkspace writes a copy of a go.work in which each folder is where place
// says. A module that is not there is left out, as at a commit from before it was added.
func MoveWorkspace(from, to string, place func(path string) string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(from, text, nil)
	if err != nil {
		// Only a build that runs the go command minds, and that says what is wrong.
		return os.WriteFile(to, text, 0o644)
	}
	moved := func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(from), path)
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		return place(path)
	}
	var uses []*modfile.Use
	for _, use := range work.Use {
		if _, err := os.Stat(filepath.Join(moved(use.Path), "go.mod")); err == nil {
			uses = append(uses, &modfile.Use{Path: moved(use.Path)})
		}
	}
	work.SetUse(uses)
	for _, r := range slices.Clone(work.Replace) {
		if r.New.Version != "" {
			continue
		}
		if err := work.AddReplace(r.Old.Path, r.Old.Version, moved(r.New.Path), ""); err != nil {
			return fmt.Errorf("%s: %w", from, err)
		}
	}
	work.Cleanup()
	sums, _ := os.ReadFile(from + ".sum")
	return errors.Join(os.WriteFile(to, modfile.Format(work.Syntax), 0o644), os.WriteFile(to+".sum", sums, 0o644))
}
