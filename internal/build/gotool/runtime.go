package gotool

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// These files join package runtime.
var (
	//go:embed runtime.go.txt
	heapAddition string
	//go:embed random.go.txt
	randomAddition string
	//go:embed sched.go.txt
	schedAddition string
)

// This file joins the package that implements maps.
const mapsAddition = `package maps

import _ "unsafe"

//go:linkname attribSeed runtime.attribMapSeed
var attribSeed uintptr
`

const (
	arm64Start = "TEXT runtime·rt0_go(SB),NOSPLIT|TOPFRAME,$0"
	// This ends mrandinit, and makes a function of the lines that seed a thread's cheap generators.
	splitSeeding = "attribSeedCheap(mp, seed[0]) }; func attribSeedCheap(mp *m, seed uint64) { "
	linkToRand   = "//go:linkname runtime_rand runtime.rand"
	mapsFile     = "../internal/runtime/maps/map.go"
)

var runtimePatches = []Patch{
	// Hash keys, and from Go 1.26 the heap's address, come from this seed.
	{File: "rand.go", Old: "globalRand.state.Init(*seed)", New: "globalRand.state.Init(attribFirstSeed())"},
	// Each thread has a generator, and draws from it to start another thread. So
	// what init or a set-up draws would depend on the scheduler. With one
	// processor, all can share the first thread's.
	{File: "rand.go", Old: "c := &mp.chacha8", New: "c := &m0.chacha8"},
	{File: "rand.go", Old: "mp.cheaprand = rand()", New: splitSeeding + "mp.cheaprand = seed", Before: "go1.27"},
	{File: "rand.go", Old: "mp.cheaprand = uint32(rand())", New: splitSeeding + "mp.cheaprand = uint32(seed)", Since: "go1.27"},
	{File: "rand.go", Old: "mp.cheaprand64 = rand()", New: "mp.cheaprand64 = seed", Since: "go1.27"},
	// A program's random inputs get a generator from which nothing else draws.
	{File: "../math/rand/rand.go", Old: linkToRand, New: linkToRand + "Input", Optional: true},
	{File: "../math/rand/v2/rand.go", Old: linkToRand, New: linkToRand + "Input", Optional: true},
	// The maps of init and of a set-up do not draw their seeds. See attribMapSeed.
	{File: mapsFile, Old: "m.seed = uintptr(rand())", New: "if m.seed = attribSeed; m.seed == 0 { m.seed = uintptr(rand()) }", Since: "go1.24"},
	{File: "../internal/sync/hashtriemap.go", Old: linkToRand, New: linkToRand + "MapSeed", Optional: true},

	// Preemption comes by the clock, and costs over a thousand instructions.
	After("proc.go", "pd := &pp.sysmontick", "; if !attribContended(pp, now) { pd.schedwhen = now; continue }"),
	{File: "proc.go", Old: "pd.schedwhen+forcePreemptNS <= now", New: "attribOverdue(pp, now-pd.schedwhen)"},
	// A goroutine that yields joins a queue that Go serves only now and then. Among
	// thousands that keep waking, its turn would not come for minutes.
	{File: "proc.go", Old: "pp.schedtick%61 == 0", New: "(pp.schedtick%61 == 0 || attribSched.yielding && pp.schedtick%4 == 0)"},
	// Other goroutines are not counted while the calls are not.
	After("runtime2.go", "locksHeldLen int", "; attribMuted bool"),
	After("proc.go", "func wirep(pp *p) {", "attribFollowPause(getg().m);"),
	// CountEnv turns off preemption by signal, which two cases still need: a loop
	// without calls, and stopping the world after a program has raised GOMAXPROCS.
	{File: "signal_unix.go", Old: "sig == sigPreempt && debug.asyncpreemptoff == 0", New: "sig == sigPreempt"},
	{File: "proc.go", Old: "preemptMSupported && debug.asyncpreemptoff == 0", New: "preemptMSupported && gomaxprocs > 1"},
	{File: "preempt.go", Old: "preemptMSupported && debug.asyncpreemptoff == 0", New: "preemptMSupported"},
	// Callgrind survives a signal only if its handler runs below every other stack.
	After("os_linux.go", "mp.gsignal = malg(32 * 1024)", "; attribLowerSignalStack(mp.gsignal)"),
	{File: "proc.go", Old: "stackfree(mp.gsignal.stack)", New: "stackfree(attribReturnSignalStack(mp.gsignal))"},

	// A running program reuses memory, and so has to clear it. Without the
	// collector that would depend on which pages were once a stack.
	After("mheap.go", "\ts.init(base, npages)", "; s.needzero = 1"),
	// On arm64 a large frame is written before the stack pointer reaches it, and
	// Valgrind will not grow the main stack for that. This grows it at the start.
	{File: "asm_arm64.s", Old: arm64Start, New: arm64Start + "; MOVD RSP, R20; SUB $0x20000, R20, R21; MOVD R21, RSP; MOVD ZR, (RSP); MOVD R20, RSP", Optional: true},
	// Type switches and assertions fill their caches at random, about once in a
	// thousand misses. Filling them at once gives the steady state.
	{File: "iface.go", Old: "if cheaprand()&1023 != 0 {", New: "if false {", Optional: true},
	{File: "iface.go", Old: "if cheaprand()&uint32(oldC.Mask) != 0 {", New: "if cheaprand()&uint32(oldC.Mask>>8) != 0 {", Optional: true},
}

// SteadyRuntime returns package runtime without its sources of chance. The
// error says why the toolchain does not allow that.
func SteadyRuntime(tc Toolchain) (Overlay, error) {
	o, err := Patched(tc, "runtime", heapAddition, runtimePatches)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(tc["GOROOT"], "src", "runtime")
	o[filepath.Join(dir, "attrib_random.go")] = randomAddition
	o[filepath.Join(dir, "attrib_sched.go")] = schedAddition
	o[filepath.Join(dir, filepath.Dir(mapsFile), "attrib.go")] = mapsAddition
	return o, nil
}

// Additions returns all that attrib adds to the runtime, as text for a cache's key.
func Additions() string {
	return fmt.Sprint(runtimePatches, heapAddition, randomAddition, schedAddition, mapsAddition)
}

// CountEnv returns the variables that any Go program needs under Callgrind, to
// go after env, the ones that it has already.
func CountEnv(env []string) []string {
	// With Go's own runtime, Callgrind aborts on the signal that preempts a goroutine.
	// A stack that shrinks grows again, and the memory profiler samples at random.
	debug := "asyncpreemptoff=1,gcshrinkstackoff=1,memprofilerate=0"
	for _, entry := range slices.Backward(env) {
		if own, ok := strings.CutPrefix(entry, "GODEBUG="); ok {
			debug = strings.TrimPrefix(own+","+debug, ",")
			break
		}
	}
	added := []string{"GOMAXPROCS=1", "GOGC=off", "GODEBUG=" + debug}
	// An unsteady count is better than a machine out of memory.
	if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "GOMEMLIMIT=") }) {
		added = append(added, "GOMEMLIMIT=2GiB")
	}
	return added
}
