package vary

import (
	"bytes"
	"context"
	"debug/elf"
	"embed"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/host/stir"
)

//go:embed c
var sources embed.FS

// standIns returns the function of c/ that stands in for each of libc's.
func standIns() map[string]string {
	names := map[string]string{
		"memcpy": "memmove", "__memcmpeq": "memcmp", "aligned_alloc": "heap_memalign", "pvalloc": "heap_valloc",
		// These have one more argument, which a correct program does not need.
		"__memcpy_chk": "memmove", "__memmove_chk": "memmove", "__mempcpy_chk": "mempcpy", "__memset_chk": "memset",
	}
	for name := range strings.FieldsSeq(`memmove mempcpy memset memcmp memchr rawmemchr memrchr strlen strnlen strcmp strncmp
		strcasecmp strncasecmp strchr strchrnul strrchr strspn strcspn strpbrk strstr strcpy stpcpy strncpy stpncpy strcat strncat
		wcslen wcsnlen wcscmp wmemchr wmemcmp`) {
		names[name] = name
	}
	for name := range strings.FieldsSeq("malloc calloc realloc free memalign posix_memalign valloc malloc_usable_size getrandom") {
		names[name] = "heap_" + name
	}
	return names
}

// A recipe is C source, and the flags that make it a library or a program.
type recipe struct {
	source string
	flags  []string
}

// At a higher level the compiler would turn the loops back into calls to libc.
var blindFlags = []string{"-O1", "-fno-builtin", "-fno-stack-protector", "-fPIC", "-nostdlib"}

func stirrer() recipe {
	return recipe{stir.Source, []string{"-O1", "-w", "-fno-builtin", "-fPIC", "-shared", "-pthread"}}
}

func blindLibrary() recipe {
	text := source("base.c", "strings.c", "heap.c", "preload.c") + redirections("libcZdZa", standIns())
	return recipe{text, append([]string{"-shared"}, blindFlags...)}
}

func blindLoader(replaceable map[string]string) recipe {
	// To Valgrind, NONE is the name of a program, as opposed to a library.
	text := source("base.c", "strings.c", "heap.c", "loader.c") + redirections("NONE", replaceable)
	// The address is clear of a worker's own, which starts at 4 MiB.
	return recipe{text, append([]string{"-static", "-Wl,-Ttext-segment=0x50000000"}, blindFlags...)}
}

func source(files ...string) string {
	var text bytes.Buffer
	for _, file := range files {
		content, _ := sources.ReadFile("c/" + file)
		text.Write(content)
	}
	return text.String()
}

// redirections gives each stand-in the name by which Valgrind puts it in the
// place of an object's own function, for calls from inside that object too.
func redirections(object string, standIns map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(standIns)) {
		fmt.Fprintf(&text, "extern __typeof__(attrib_blind_%[3]s) _vgr00000ZU_%[1]s_%[2]s __attribute__((alias(\"attrib_blind_%[3]s\")));\n",
			object, name, standIns[name])
	}
	return text.String()
}

type compiled struct {
	path string
	err  error
}

func (lab *Lab) compile(ctx context.Context, r recipe) (string, error) {
	if lab.compiled == nil {
		lab.compiled = map[string]compiled{}
	}
	c, known := lab.compiled[r.source]
	if !known {
		c.path, c.err = r.compile(ctx)
		lab.compiled[r.source] = c
	}
	return c.path, c.err
}

func (r recipe) compile(ctx context.Context) (string, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "attrib_blind")
	var output proc.Tail
	cmd := exec.Command("cc", slices.Concat(r.flags, []string{"-o", path, "-x", "c", "-"})...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(r.source), &output
	if err := proc.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("that takes a C compiler (cc: %w%s)", err, output.Lines(1))
	}
	return path, nil
}

// A program is what must be known of an executable to replace its routines.
type program struct {
	static, golang bool
	replaceable    map[string]string // the stand-ins for a static program's own symbols
}

// forCPU matches glibc's versions of a routine for each processor, of which it picks one at the start.
var forCPU = regexp.MustCompile(`^__(\w+?)_(avx|sse|ssse|evex|erms|generic|asimd|simd|sve|mops|a64fx|nosimd|zva)\w*$`)

// inspect takes what is not an ELF file for a script, whose interpreter is dynamic.
func (lab *Lab) inspect(path string) program {
	if p, known := lab.programs[path]; known {
		return p
	}
	file, err := elf.Open(path)
	if err != nil {
		return program{}
	}
	defer file.Close()
	p := program{golang: build.IsGo(path)}
	p.static = !slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
	if p.static && !p.golang {
		symbols, _ := file.Symbols()
		p.replaceable = replaceable(symbols)
	}
	if lab.programs == nil {
		lab.programs = map[string]program{}
	}
	lab.programs[path] = p
	return p
}

// replaceable leaves out the symbols that only pick a version, since Valgrind can
// follow those in a dynamic program alone.
func replaceable(symbols []elf.Symbol) map[string]string {
	known, found := standIns(), map[string]string{}
	for _, symbol := range symbols {
		names := []string{symbol.Name}
		if match := forCPU.FindStringSubmatch(symbol.Name); match != nil {
			names = []string{match[1], "__" + match[1]}
		}
		for _, name := range names {
			if standIn := known[name]; standIn != "" && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
				found[symbol.Name] = standIn
			}
		}
	}
	return found
}
