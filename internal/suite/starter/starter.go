// Package starter writes a first suite, and copies of the kits.
package starter

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/attrib/attrib/examples"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/worker/kit"
)

// Languages are those that have a kit.
var Languages = []string{"go", "c", "cpp", "rust", "python", "lua"}

// FirstCase is a case that every new suite has.
const FirstCase = "sort.shuffled"

const suiteFile = "attrib.toml"

// A plan holds the files to write, by their slash-separated paths.
type plan map[string][]byte

func (p plan) replace(name, old, text string) {
	p[name] = bytes.ReplaceAll(p[name], []byte(old), []byte(text))
}

func (p plan) addKit(language, dir string) {
	for name, data := range kit.Files(language) {
		p[path.Join(dir, name)] = data
	}
}

func (p plan) write(dir string) (written []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := files.Write(file, p[name]); err != nil {
			return written, err
		}
		written = append(written, file)
	}
	return written, nil
}

func known(language string) (string, error) {
	name := strings.ToLower(language)
	if usual, ok := map[string]string{"c++": "cpp", "golang": "go", "luajit": "lua", "py": "python"}[name]; ok {
		name = usual
	}
	if !slices.Contains(Languages, name) {
		return "", fmt.Errorf("there is no kit for %q.\nChoose one of %s; any other language can be a plain worker",
			language, strings.Join(Languages, ", "))
	}
	return name, nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// Init writes a suite with two cases into dir, and returns the files' paths.
// The worker gets a folder that did not exist, so nothing is overwritten.
func Init(language, dir string) ([]string, error) {
	language, err := known(language)
	if err != nil {
		return nil, err
	}
	if file := filepath.Join(dir, suiteFile); exists(file) {
		return nil, fmt.Errorf("%s exists already, so nothing was written.\nRun init in another folder, and copy its [[backend]] here", file)
	}
	folder := "bench"
	for n := 2; exists(filepath.Join(dir, folder)); n++ {
		folder = "bench" + strconv.Itoa(n)
	}
	p, err := template(language, folder)
	if err != nil {
		return nil, err
	}
	switch language {
	case "go":
		err = p.fitModule(dir, folder)
	case "c", "cpp":
		p.fitCMake(language, dir, folder)
	case "rust":
		err = p.fitCrate(dir, folder)
	case "lua":
		p.replace(suiteFile, "luajit", interpreter())
	}
	if err != nil {
		return nil, err
	}
	return p.write(dir)
}

func template(language, folder string) (plan, error) {
	suite, err := examples.Starter(language)
	if err != nil {
		return nil, err
	}
	p := plan{}
	err = fs.WalkDir(suite, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p[strings.Replace(name, "bench", folder, 1)], err = fs.ReadFile(suite, name)
		}
		return err
	})
	p.replace(suiteFile, "bench", folder)
	return p, err
}

func interpreter() string {
	for _, name := range []string{"lua", "luajit", "lua5.4", "lua5.3", "lua5.2", "lua5.1"} {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	return "lua"
}

// fitModule makes the worker and its kit packages of the module around dir, or of a new one.
func (p plan) fitModule(dir, folder string) error {
	pkg, err := importPath(dir)
	if err != nil {
		return err
	}
	if pkg == "" {
		pkg = "suite"
		p["go.mod"] = []byte("module suite\n\ngo 1.21\n")
	}
	p.addKit("go", folder+"/attrib")
	p.replace(folder+"/main.go", "github.com/attrib/attrib/worker/kit", path.Join(pkg, folder))
	return nil
}

// importPath returns "" for a folder outside any module.
func importPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for below := ""; ; dir, below = filepath.Dir(dir), path.Join(filepath.Base(dir), below) {
		file := filepath.Join(dir, "go.mod")
		text, err := files.ReadText(file)
		switch {
		case err == nil && modfile.ModulePath(text) == "":
			return "", fmt.Errorf("%s names no module.\nAdd a line such as: module example.com/name", file)
		case err == nil:
			return path.Join(modfile.ModulePath(text), below), nil
		case !errors.Is(err, fs.ErrNotExist):
			return "", err
		case dir == filepath.Dir(dir):
			return "", nil
		}
	}
}

// CopyKit writes a language's kit into dir, and returns the files' paths. The
// Go kit is a package, and goes in the folder attrib. Without force, only an
// earlier copy of the kit is replaced.
func CopyKit(language, dir string, force bool) ([]string, error) {
	language, err := known(language)
	if err != nil {
		return nil, err
	}
	if language == "go" && filepath.Base(dir) != "attrib" {
		dir = filepath.Join(dir, "attrib")
	}
	p := plan{}
	p.addKit(language, "")
	for name, data := range p {
		file := filepath.Join(dir, name)
		if old, err := files.ReadText(file); err == nil && !force && firstLine(old) != firstLine(data) {
			return nil, fmt.Errorf("%s exists and does not look like the kit, so nothing was written.\nName another folder, or replace it with --force", file)
		}
	}
	return p.write(dir)
}

func firstLine(text []byte) string {
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}
