package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/host/proc"
)

// inspect hashes a fresh product, and looks for what would make its counts mislead.
func (t *task) inspect(ctx context.Context) error {
	t.product.Stamps = map[string]string{}
	var hashes []string
	err := filepath.WalkDir(t.out, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		rel, _ := within(t.out, path)
		t.product.Stamps[rel] = contentStamp(path)
		if path == t.worker() || isLibrary(path) || t.needsTree() {
			hashes = append(hashes, rel, t.inspectFile(path))
		}
		return nil
	})
	t.product.Hash = cache.Key(hashes...)
	if err != nil {
		return err
	}
	return t.checkLibraries(ctx)
}

func isLibrary(path string) bool {
	return strings.HasSuffix(path, ".so") || strings.Contains(filepath.Base(path), ".so.")
}

func isELF(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	magic := make([]byte, len(elf.ELFMAG))
	_, _ = io.ReadFull(f, magic)
	return string(magic) == elf.ELFMAG
}

// inspectFile notes a binary's faults. It returns a hash of what is loaded
// from it, so that two builds differing only in line tables are identical.
func (t *task) inspectFile(path string) string {
	f, err := elf.Open(path)
	if err != nil {
		hash, _ := fileHash(path)
		return hash
	}
	defer f.Close()
	h := sha256.New()
	for _, section := range f.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type != elf.SHT_NOTE && section.Type != elf.SHT_NOBITS {
			fmt.Fprintln(h, section.Name, section.Addr)
			_, _ = io.Copy(h, section.Open())
		}
	}
	if len(f.Sections) == 0 {
		hash, _ := fileHash(path)
		fmt.Fprint(h, hash)
	}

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
	return fmt.Sprintf("%x", h.Sum(nil))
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
		if name = t.sourcePath(name); withoutOptimisation(producer) && (!filepath.IsAbs(name) || t.recipe.Prebuilt != "") {
			unoptimised = append(unoptimised, name)
		}
		if t.commit == nil && t.product.Stamps != nil {
			t.stampSources(data, unit)
		}
	}
	if n := len(unoptimised); n > 0 {
		names := strings.Join(unoptimised[:min(n, 3)], ", ")
		if n > 3 {
			names += fmt.Sprintf(" and %d more", n-3)
		}
		t.warn("%s was built without optimisation (%s), so its counts say little about a release.\nAdd -O2, or for CMake -DCMAKE_BUILD_TYPE=Release", what, names)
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

func (t *task) stampSources(data *dwarf.Data, unit *dwarf.Entry) {
	lines, err := data.LineReader(unit)
	if lines == nil || err != nil {
		return
	}
	for _, file := range lines.Files() {
		if file == nil {
			continue
		}
		path := t.sourcePath(file.Name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.Root, path)
		}
		_, inKit := within(t.kit, path)
		_, inWork := within(t.work, path)
		if _, done := t.product.Stamps[path]; !done && !inKit && !inWork && stamp(path) != "" {
			t.product.Stamps[path] = contentStamp(path)
		}
	}
}

var linkedLibrary = regexp.MustCompile(`(?m)^\s*(?:(.+) => )?(not found|.*/.*?)(?: \(0x[0-9a-f]+\))?$`)

// checkLibraries asks the loader what the worker would load. A library of the
// project's that is outside the product would change under a cached worker.
func (t *task) checkLibraries(ctx context.Context) error {
	f, err := elf.Open(t.worker())
	if err != nil {
		return nil
	}
	defer f.Close()
	section := f.Section(".interp")
	if section == nil {
		return nil
	}
	loader, _ := section.Data()
	p, err := t.program()
	if err != nil {
		return err
	}
	var listing bytes.Buffer
	cmd := exec.Command(strings.TrimRight(string(loader), "\x00"), t.worker())
	cmd.Dir, cmd.Stdout = t.dir(), &listing
	cmd.Env = append(p.Launch(false).Env, "LD_TRACE_LOADED_OBJECTS=1")
	_ = proc.Run(ctx, cmd)
	entry, _ := os.Stat(filepath.Join(filepath.Dir(t.out), ".lock"))
	for _, match := range linkedLibrary.FindAllStringSubmatch(listing.String(), -1) {
		name, path := match[1], match[2]
		if path == "not found" {
			return fmt.Errorf("worker %q needs %s, which the loader cannot find.\n%s, or name its folder in the backend's env as LD_LIBRARY_PATH if it is not the project's", t.name, name, libraryFix)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.dir(), path)
		}
		path, _ = filepath.EvalSymlinks(path)
		info, err := os.Stat(path)
		if _, inOut := within(t.out, path); err != nil || inOut {
			continue
		}
		if t.ownsPath(path) || entry != nil && !info.ModTime().Before(entry.ModTime()) {
			return t.strayLibrary(path)
		}
		t.product.Stamps[path] = stamp(path)
	}
	return context.Cause(ctx)
}

const libraryFix = `Have the build put it in "$ATTRIB_OUT_DIR", and link with -L"$ATTRIB_OUT_DIR" -Wl,-rpath,'$ORIGIN'`

func (t *task) ownsPath(path string) bool {
	return slices.ContainsFunc([]string{t.Root, t.root, t.work}, func(dir string) bool {
		_, ok := within(dir, path)
		return ok && dir != "/"
	})
}

func (t *task) strayLibrary(path string) error {
	return fmt.Errorf("worker %q would load %s from outside its build, where a later build changes it under both sides of a comparison.\n%s", t.name, path, libraryFix)
}
