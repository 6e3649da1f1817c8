package gotool

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed runtime.go.txt
var runtimeAddition string

const arm64Start = "TEXT runtime·rt0_go(SB),NOSPLIT|TOPFRAME,$0"

var runtimePatches = []Patch{
	// Hash keys, and from Go 1.26 the heap's address, come from this seed.
	{File: "rand.go", Old: "globalRand.state.Init(*seed)", New: "globalRand.state.Init([32]byte{1})"},
	// Each thread has a generator, and draws from it to start another thread. So
	// the seed of a map made in init or in a set-up would depend on the scheduler.
	// With one processor, all can share the first thread's.
	{File: "rand.go", Old: "c := &mp.chacha8", New: "c := &m0.chacha8"},
	{File: "rand.go", Old: "mp.cheaprand = rand()", New: "mp.cheaprand = seed[0]"},
	// Preemption comes by the clock, and costs over a thousand instructions.
	After("proc.go", "pd := &pp.sysmontick", "; if !attribContended(pp, now) { pd.schedwhen = now; continue }"),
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
	return Patched(tc, "runtime", runtimeAddition, runtimePatches)
}

// Additions returns all that attrib adds to the runtime, as text for a cache's key.
func Additions() string { return fmt.Sprint(runtimePatches, runtimeAddition) }

// CountEnv returns the variables that any Go program needs under Callgrind, to
// go after env, the ones that it has already.
func CountEnv(env []string) []string {
	// Callgrind aborts on the signal that preempts a goroutine. A stack that
	// shrinks grows again, and the memory profiler samples at random.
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
