package gobuild

import (
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/proc"
)

//go:embed overlay benchworker
var added embed.FS

// Additions returns all that attrib adds to a build, as text for a cache's key.
func Additions() string {
	text := fmt.Sprint(runtimePatches, testingPatches, serverTest)
	for _, dir := range []string{"overlay", "benchworker"} {
		text += fmt.Sprint(embedded(dir))
	}
	return text
}

// embedded returns the files of an embedded folder, by name.
func embedded(dir string) map[string]string {
	texts := map[string]string{}
	entries, _ := added.ReadDir(dir)
	for _, entry := range entries {
		text, _ := added.ReadFile(dir + "/" + entry.Name())
		texts[entry.Name()] = string(text)
	}
	return texts
}

// An overlay holds the files that a build sees in place of those on disk, by path.
type overlay map[string]string

// A patch replaces every old in a file of the standard library. It adds no
// line, so that profiles still point into the real source.
type patch struct {
	file, old, new string
	optional       bool
}

// after is a patch that adds code behind an anchor.
func after(file, anchor, code string) patch {
	return patch{file: file, old: anchor, new: anchor + " " + code}
}

const arm64Start = "TEXT runtime·rt0_go(SB),NOSPLIT|TOPFRAME,$0"

var runtimePatches = []patch{
	// Hash keys, and from Go 1.26 the heap's address, come from this seed.
	{file: "rand.go", old: "globalRand.state.Init(*seed)", new: "globalRand.state.Init([32]byte{1})"},
	// Each thread has a generator, and draws from it to start another thread. So
	// the seed of a map made in init or in a set-up would depend on the scheduler.
	// With one processor, all can share the first thread's.
	{file: "rand.go", old: "c := &mp.chacha8", new: "c := &m0.chacha8"},
	{file: "rand.go", old: "mp.cheaprand = rand()", new: "mp.cheaprand = seed[0]"},
	// Preemption comes by the clock, and costs over a thousand instructions.
	after("proc.go", "pd := &pp.sysmontick", "; if !attribContended(pp, now) { pd.schedwhen = now; continue }"),
	// A running program reuses memory, and so has to clear it. Without the
	// collector that would depend on which pages were once a stack.
	after("mheap.go", "\ts.init(base, npages)", "; s.needzero = 1"),
	// On arm64 a large frame is written before the stack pointer reaches it, and
	// Valgrind will not grow the main stack for that. This grows it at the start.
	{file: "asm_arm64.s", old: arm64Start, new: arm64Start + "; MOVD RSP, R20; SUB $0x20000, R20, R21; MOVD R21, RSP; MOVD ZR, (RSP); MOVD R20, RSP", optional: true},
	// Type switches and assertions fill their caches at random, about once in a
	// thousand misses. Filling them at once gives the steady state.
	{file: "iface.go", old: "if cheaprand()&1023 != 0 {", new: "if false {", optional: true},
	{file: "iface.go", old: "if cheaprand()&uint32(oldC.Mask) != 0 {", new: "if cheaprand()&uint32(oldC.Mask>>8) != 0 {", optional: true},
}

var testingPatches = []patch{
	after("benchmark.go", "func (b *B) runN(n int) {", "if attribTakeOver(b) { return };"),
	after("benchmark.go", "func (b *B) StartTimer() {", "attribPause(b); defer attribResume(b, false);"),
	after("benchmark.go", "func (b *B) StopTimer() {", "attribPause(b); defer attribResume(b, false);"),
	after("benchmark.go", "func (b *B) ResetTimer() {", "attribPause(b); defer attribResume(b, true);"),
	// Both disturb the allocator.
	{file: "benchmark.go", old: "\truntime.GC()", new: "\t"},
	{file: "benchmark.go", old: "\truntime.ReadMemStats(&memStats)", new: "\t"},
}

// patched returns a package of the standard library with its patches and its
// added file. The error says why the toolchain does not allow that.
func patched(tc toolchain, pkg string, patches []patch) (overlay, error) {
	if within(tc["GOMODCACHE"], tc["GOROOT"]) {
		return nil, fmt.Errorf("%s is a downloaded toolchain, whose sources Go lets no build replace", tc["GOVERSION"])
	}
	dir := filepath.Join(tc["GOROOT"], "src", pkg)
	o := overlay{filepath.Join(dir, "attrib.go"): embedded("overlay")[pkg+".go.txt"]}
	for _, p := range patches {
		path := filepath.Join(dir, p.file)
		if _, ok := o[path]; !ok {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, unknownPackage(tc, pkg)
			}
			o[path] = string(text)
		}
		if !p.optional && !strings.Contains(o[path], p.old) {
			return nil, unknownPackage(tc, pkg)
		}
		o[path] = strings.ReplaceAll(o[path], p.old, p.new)
	}
	return o, nil
}

func unknownPackage(tc toolchain, pkg string) error {
	return fmt.Errorf("attrib does not know package %s as it is in %s", pkg, tc["GOVERSION"])
}

// write saves the overlay in a new temporary folder, and returns the file that
// the flag -overlay takes.
func (o overlay) write() (string, error) {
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
