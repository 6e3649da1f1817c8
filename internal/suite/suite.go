// Package suite reads attrib.toml and its catalog, and selects cases.
package suite

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/attrib/attrib/internal/host/files"
)

// FileName is the name of a suite's description.
const FileName = "attrib.toml"

// A Suite is a set of cases and the backends that compute them.
type Suite struct {
	Catalog      CatalogSource     `toml:"catalog"`
	Backends     []Backend         `toml:"backend"`
	RawLimits    map[string]any    `toml:"limits"`
	Calls        map[string]any    `toml:"calls"` // by glob over ids
	Notes        map[string]string `toml:"notes"` // by glob over ids
	Differential *Differential     `toml:"differential"`
	Go           *GoTable          `toml:"go"`
	Valgrind     []string          `toml:"valgrind"` // options for counts

	Dir      string `toml:"-"` // absolute
	Embedded bool   `toml:"-"`
	LongIDs  bool   `toml:"-"` // Its ids are too long to type, so a part of one selects it.
}

// A CatalogSource says where the catalog comes from, if there is one.
type CatalogSource struct {
	File    string `toml:"file"`
	Command string `toml:"command"`
}

// A Recipe says how to build and start one program.
type Recipe struct {
	Build   string            `toml:"build"`
	Go      string            `toml:"go"`
	Cargo   string            `toml:"cargo"`
	Run     []string          `toml:"run"`
	Dir     string            `toml:"dir"` // absolute once loaded
	Sources []string          `toml:"sources"`
	Harness []string          `toml:"harness"`
	Data    []string          `toml:"data"`
	Env     map[string]string `toml:"env"`
	PassEnv []string          `toml:"pass_env"`
	Needs   Needs             `toml:"needs"`

	Prebuilt string `toml:"-"` // the absolute path of a worker that is already built
	Tool     Tool   `toml:"-"` // builds the worker, in place of the keys above
	// DefinesBenchmarks, if set, picks the files of a framework's default harness. name is a path from root.
	DefinesBenchmarks func(root, name string) bool `toml:"-"`
}

// Needs tells whether a backend's tools are there, and how to get them.
type Needs struct {
	Test    string `toml:"test"`
	Install string `toml:"install"`
}

// A Backend is one implementation of the suite's cases. Backends that share a
// name are parts of one, each with its own worker.
type Backend struct {
	Name  string   `toml:"name"`
	Cases []string `toml:"cases"`
	Part  bool     `toml:"-"` // It shares its name with others, and none of its cases.

	// Framework names the framework whose benchmarks the program holds, where that is not to be left to recognition.
	Framework string `toml:"framework"`

	RawCommands map[string]any `toml:"commands"`
	Commands    []Command      `toml:"-"` // by id, once loaded

	Recipe
}

// A Differential is the harness of attrib differential.
type Differential struct {
	Sections []string `toml:"sections"`
	Recipe
}

// Find returns the nearest attrib.toml at or above dir, or "".
func Find(dir string) string {
	for {
		path := filepath.Join(dir, FileName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Load reads a suite from its folder, or from the file itself.
func Load(path string) (*Suite, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	s, err := read(path)
	if err != nil {
		return nil, err
	}
	if err := s.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Around returns a suite without cases, for a harness to fill. It has all the
// settings, such as [limits], of a file that is loaded already or else of the
// nearest attrib.toml at or above dir, if there is one.
func Around(dir string, file *Suite) (*Suite, error) {
	if file == nil {
		path := Find(dir)
		if path == "" {
			return &Suite{Dir: dir}, nil
		}
		var err error
		if file, err = read(path); err != nil {
			return nil, err
		}
	}
	s := *file
	s.Catalog, s.Backends, s.Differential = CatalogSource{}, nil, nil
	return &s, nil
}

// read reads a suite's file, and checks all but its backends.
func read(path string) (*Suite, error) {
	text, err := files.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suite: %w\n`attrib init LANGUAGE` starts one", err)
	}
	// TOML keeps a line's carriage return in a long string, where it would break a build's script.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	s := &Suite{}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(s); err != nil {
		return nil, explainTOML(path, err)
	}
	if s.Dir, err = RealDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := s.validateSettings(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// ForWorker returns the suite of one worker that is already built. It runs in
// the working folder, and catalog may be empty.
func ForWorker(path, catalog string) (*Suite, error) {
	dir, err := RealDir(".")
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	backend := Backend{Name: "worker", Recipe: Recipe{Prebuilt: path, Dir: dir}}
	return &Suite{Dir: dir, Catalog: CatalogSource{File: catalog}, Backends: []Backend{backend}}, nil
}

// RealDir resolves links, as compilers and git do in the paths that they report.
func RealDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// validateSettings checks what holds for a whole suite, wherever its cases come from.
func (s *Suite) validateSettings() error {
	if err := s.validateCalls(); err != nil {
		return err
	}
	if err := s.validateLimits(); err != nil {
		return err
	}
	if s.Go == nil {
		return nil
	}
	if err := s.Go.validate(); err != nil {
		return fmt.Errorf("[go]: %w", err)
	}
	return nil
}

func (s *Suite) validate() error {
	if s.Catalog.File != "" && s.Catalog.Command != "" {
		return errors.New("[catalog] has both file and command; keep one")
	}
	if len(s.Backends) == 0 && s.Differential == nil && s.Go == nil {
		return errors.New("there is no [[backend]]; add one with a name and a build or run command, or a table [go] for Go benchmarks")
	}
	if s.Go != nil && s.Catalog != (CatalogSource{}) {
		return errors.New("[go] and [catalog] cannot make one suite, since Go benchmarks serve no catalog; measure the benchmarks with --go")
	}
	for i := range s.Backends {
		b := &s.Backends[i]
		if b.Name == "" {
			return fmt.Errorf("backend %d has no name", i+1)
		}
		if slices.ContainsFunc(s.Backends[:i], func(other Backend) bool { return other.Name == b.Name }) {
			return fmt.Errorf("two backends are named %q", b.Name)
		}
		if b.Name == "go" && s.Go != nil {
			return errors.New(`the benchmarks of [go] are the backend "go"; give the [[backend]] another name`)
		}
		if err := b.settleCommands(s.Dir); err != nil {
			return fmt.Errorf("backend %q: %w", b.Name, err)
		}
		if err := b.settle(s.Dir); err != nil {
			return fmt.Errorf("backend %q: %w", b.Name, err)
		}
	}
	if s.Differential != nil {
		if err := s.Differential.settle(s.Dir); err != nil {
			return fmt.Errorf("[differential]: %w", err)
		}
	}
	return nil
}

// settle checks the recipe and makes its folder absolute.
func (r *Recipe) settle(suiteDir string) error {
	ways := len(slices.DeleteFunc([]string{r.Build, r.Go, r.Cargo}, func(s string) bool { return s == "" }))
	if ways > 1 {
		return errors.New("build, go and cargo are three ways to say one thing; keep one")
	}
	if ways == 0 && len(r.Run) == 0 {
		return errors.New("nothing says how to get its worker; add build, go, cargo or run")
	}
	for _, pattern := range slices.Concat(r.Sources, r.Harness, r.Data) {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	if !filepath.IsAbs(r.Dir) {
		r.Dir = filepath.Join(suiteDir, r.Dir)
	}
	dir, err := RealDir(r.Dir)
	if err != nil {
		return fmt.Errorf("dir: %w", err)
	}
	r.Dir = dir
	return nil
}

func explainTOML(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		key := first.Key()
		name, known := firstUnknown(key)
		return fmt.Errorf("%s:%d: unknown key %q; the nearest known key is %q", path, line, name, Nearest(name, known, 1)[0])
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		message := strings.TrimPrefix(bad.Error(), "toml: ")
		// The decoder speaks of Go's types.
		for goType, form := range map[string]string{
			"[]string": `a list of strings, such as ["a", "b"]`, "string": "a string in quotes",
			"[]suite.Backend": "[[backend]], with two brackets", "map[string]string": `a table, such as { NAME = "value" }`,
		} {
			if strings.HasSuffix(message, " type "+goType) || strings.HasSuffix(message, " into "+goType) {
				return fmt.Errorf("%s:%d: expected %s\n%s", path, line, form, excerpt(bad))
			}
		}
		return fmt.Errorf("%s:%d: %s\n%s", path, line, message, excerpt(bad))
	}
	return fmt.Errorf("%s: %w", path, err)
}

// excerpt returns the lines around a fault, without the decoder's own words.
func excerpt(bad *toml.DecodeError) string {
	return strings.Replace(bad.String(), " "+strings.TrimPrefix(bad.Error(), "toml: "), "", 1)
}

// firstUnknown follows a dotted key through the Suite type. It returns the
// part at which it fails, and the keys that are known there.
func firstUnknown(key []string) (name string, known []string) {
	t := reflect.TypeFor[Suite]()
	for _, name = range key {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			break
		}
		known = nil
		var next reflect.Type
		for _, field := range reflect.VisibleFields(t) {
			if tag := field.Tag.Get("toml"); tag != "" && tag != "-" {
				if known = append(known, tag); tag == name {
					next = field.Type
				}
				// The decoder leaves an inline table's own name out of the key.
				if field.Type == reflect.TypeFor[Needs]() {
					known = append(known, "test", "install")
				}
			}
		}
		if t = next; t == nil {
			break
		}
	}
	return name, known
}
