package build

import (
	"bytes"
	"crypto/sha256"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/observe"
)

// inspect hashes all of a fresh product, and looks for what would make its counts mislead.
func (t *task) inspect() error {
	if !canExecuteIn(t.entry) {
		return noexec(t.entry)
	}
	own := map[string]observe.Use{}
	var hashes []string
	err := filepath.WalkDir(t.entry, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || filepath.Dir(path) == t.entry {
			return err
		}
		own[path] = observe.Read
		if rel, ok := side.Within(t.out(), path); ok {
			hashes = append(hashes, rel, loadedHash(path))
			if d.Type().IsRegular() && (path == t.worker() || isLibrary(path) || t.needsTree()) {
				t.inspectFile(path)
			}
		}
		return nil
	})
	t.product.Hash = cache.Key(hashes...)
	t.product.Own = inputs.Take(own, nil, nil)
	for i, file := range t.product.Own.Inputs {
		t.product.Own.Inputs[i].Path, _ = side.Within(t.entry, file.Path)
	}
	return err
}

func isLibrary(path string) bool {
	return strings.HasSuffix(path, ".so") || strings.Contains(filepath.Base(path), ".so.")
}

// writeLoaded writes what is loaded from a binary, and reports whether the file is one.
func writeLoaded(w io.Writer, path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	// An object file's relocations are in no loaded section.
	if len(f.Sections) == 0 || f.Type == elf.ET_REL {
		return false
	}
	for _, section := range f.Sections {
		if section.Flags&elf.SHF_ALLOC == 0 || section.Type == elf.SHT_NOTE {
			continue
		}
		fmt.Fprintln(w, section.Name, section.Addr, section.Size)
		if section.Type != elf.SHT_NOBITS {
			_, _ = io.Copy(w, section.Open())
		}
	}
	return true
}

// loadedHash hashes a file. Of a binary it takes what is loaded, so that two
// builds that differ only in their line tables are identical.
func loadedHash(path string) string {
	h := sha256.New()
	if !writeLoaded(h, path) {
		return inputs.State(path)
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// productHolds reports whether a text is among what a worker can load from $ATTRIB_OUT_DIR.
func (t *task) productHolds(text string) bool {
	return slices.ContainsFunc(matching(t.out(), []string{"**"}), func(path string) bool {
		var loaded bytes.Buffer
		if !writeLoaded(&loaded, path) {
			data, _ := os.ReadFile(path)
			loaded.Write(data)
		}
		return bytes.Contains(loaded.Bytes(), []byte(text))
	})
}

// inspectFile notes a binary's faults.
func (t *task) inspectFile(path string) {
	f, err := elf.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	what := fmt.Sprintf("worker %q", t.name)
	if isLibrary(path) {
		what = "the library " + filepath.Base(path)
	}
	flags := "$ATTRIB_LINE_TABLES"
	if t.recipe.Prebuilt != "" {
		flags = "-g1"
	}
	data, err := f.DWARF()
	switch {
	case f.Section(".gnu_debuglink") != nil:
	case f.Section(".symtab") == nil:
		t.warn("%s is stripped, so its profile shows addresses for names, and no lines. The count is not affected.\nBuild it with %s, and without -s or strip", what, flags)
	case err != nil:
		t.warn("%s has no line tables, so its profile has no lines or inlined functions.\nBuild it with %s", what, flags)
	default:
		t.inspectUnits(what, data)
	}
}

func (t *task) warn(format string, args ...any) {
	t.product.Warnings = append(t.product.Warnings, fmt.Sprintf(format, args...))
}

func (t *task) inspectUnits(what string, data *dwarf.Data) {
	var unoptimised []string
	for reader := data.Reader(); ; reader.SkipChildren() {
		unit, err := reader.Next()
		if unit == nil || err != nil {
			break
		}
		name, _ := unit.Val(dwarf.AttrName).(string)
		if dir, _ := unit.Val(dwarf.AttrCompDir).(string); !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		producer, _ := unit.Val(dwarf.AttrProducer).(string)
		if t.product.Compiler == "" && t.recipe.Prebuilt != "" {
			t.product.Compiler = producer
		}
		name = t.sourcePath(name)
		if withoutOptimisation(producer) && (!filepath.IsAbs(name) || t.recipe.Prebuilt != "") {
			unoptimised = append(unoptimised, name)
		}
	}
	if len(unoptimised) > 0 {
		t.warn("%s was built without optimisation (%s), so its counts say little about a release.\nAdd -O2, or for CMake -DCMAKE_BUILD_TYPE=Release", what, list(unoptimised, 3))
	}
}

var optimisationFlag = regexp.MustCompile(` -O\w*`)

// withoutOptimisation reads the flags that a compiler recorded, if it did.
func withoutOptimisation(producer string) bool {
	if strings.HasPrefix(producer, "Go cmd/compile") {
		return slices.Contains(strings.Fields(producer), "-N")
	}
	cFamily := strings.HasPrefix(producer, "GNU C") || strings.Contains(producer, "clang version")
	if !cFamily || !strings.Contains(producer, " -") || strings.Contains(producer, "rustc") {
		return false
	}
	levels := optimisationFlag.FindAllString(producer, -1)
	return len(levels) == 0 || levels[len(levels)-1] == " -O0"
}
