package count

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/backend/backendtest"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/proc"
)

// A model is a worker under a Callgrind that is made of arithmetic. Its loop
// costs 4 instructions for each call, and 25 for each entry.
type model struct {
	// cost gives the instructions of a case's call, which counts from 1 after each set-up.
	cost  func(p *backendtest.Process, which string, call int) int64
	can   backend.Capabilities
	cases []string
	fails func(p *backendtest.Process, which string, n int) error
	// frames returns the stack under the loop, if that is more than f.
	frames []string
}

const (
	loopCost  = 4
	entryCost = 25
)

var markedKit = backend.Capabilities{Kit: true, More: true, Marks: "loop"}

func constant(cost int64) func(*backendtest.Process, string, int) int64 {
	return func(*backendtest.Process, string, int) int64 { return cost }
}

// byCall returns a cost that depends on the call's number alone.
func byCall(cost func(call int) int64) func(*backendtest.Process, string, int) int64 {
	return func(_ *backendtest.Process, _ string, call int) int64 { return cost(call) }
}

// writeDump puts a dump where the process's command line says, after those that are there.
func writeDump(p *backendtest.Process, text string) error {
	for _, arg := range p.Config.Args {
		if pattern, ok := strings.CutPrefix(arg, "--callgrind-out-file="); ok {
			entries, _ := os.ReadDir(filepath.Dir(pattern))
			return os.WriteFile(fmt.Sprintf("%s/%d.%d", filepath.Dir(pattern), p.Pid(), len(entries)+1), []byte(text), 0o600)
		}
	}
	return nil
}

func dumpText(trigger string, loop, calls, n int64, frames []string) string {
	text := fmt.Sprintf("positions: instr line\nevents: Ir\ndesc: Timerange: Basic block 0 - %d\ndesc: Trigger: %s\n\nob=/worker\nfl=w.c\nfn=loop\n0x10 1 %d\n", (loop+calls)/blockSize, trigger, loop)
	if calls > 0 {
		stack := strings.Join(append(slices.Clone(frames), "f", "loop"), "'")
		text += fmt.Sprintf("cfn=f'loop\ncalls=%d 0x20 2\n0x10 1 %d\nfn=%s\n0x20 2 %[2]d\n", n, calls, stack)
	}
	return text + fmt.Sprintf("\ntotals: %d\n", loop+calls)
}

func (m model) calls(p *backendtest.Process, which string, n int) (backend.Answer, error) {
	if m.fails != nil {
		if err := m.fails(p, which, n); err != nil {
			return backend.Answer{}, err
		}
	}
	total := int64(n) // An empty call is one instruction.
	if which != "empty" {
		total = 0
		for i := range n {
			total += m.cost(p, which, p.Made+i+1)
		}
	}
	loop := entryCost + loopCost*int64(n)
	dumps := []string{dumpText("Client Request", loop, total, int64(n), m.frames)}
	if m.can.Marks == "" {
		// The set-up and the answer lie outside the two readings of the clock.
		dumps = []string{
			dumpText("--dump-before=clock_gettime", 5000, 0, 0, nil),
			dumpText("--dump-before=clock_gettime", loop, total, int64(n), m.frames),
			dumpText("--dump-before=write", 700+int64(n%7), 0, 0, nil),
		}
	}
	for _, dump := range dumps {
		if err := writeDump(p, dump); err != nil {
			return backend.Answer{}, err
		}
	}
	return backend.Answer{Elapsed: 1000}, nil
}

// count runs the engine over all of the model's cases. It must be called in a bubble.
func (m model) count(t *testing.T, request Request, opts Options) ([]Count, *backendtest.Worker) {
	t.Helper()
	if m.cases == nil {
		m.cases = []string{"x"}
	}
	w := &backendtest.Worker{Can: m.can, Cases: backendtest.Named(m.cases...), Calls: m.calls}
	var requests []Request
	for _, request.Target = range w.Targets() {
		requests = append(requests, request)
	}
	opts.Valgrind.Depth = 64
	return testEngine().Count(t.Context(), requests, opts), w
}

func testEngine() Engine {
	return Engine{Tool: &valgrind.Tool{Path: "valgrind", Version: "3.27.0"}, Strategy: func(b *backend.Backend) Strategy {
		if b.Can.Marks != "" {
			return &Marks{}
		}
		return &Subtraction{}
	}}
}

// settled counts the model's one case as the pipeline does: once, and again if its window must be long.
func (m model) settled(t *testing.T) Count {
	t.Helper()
	counts, _ := m.count(t, Request{Look: FullLook}, Options{})
	first := counts[0]
	if first.Err != nil {
		t.Fatal(first.Err)
	}
	w := Common(first)
	if !w.Long {
		return first
	}
	counts, _ = m.count(t, Request{Window: w}, Options{})
	counts[0].Course = first.Course
	return counts[0]
}

// inBubble runs a test on a fake clock, so that a follower's wait takes no time.
func inBubble(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	// The first scratch folder starts a process that outlives any bubble.
	if _, err := proc.Scratch(); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, test)
}

// kinds are the workers that each have their own way through the strategies.
var kinds = map[string]backend.Capabilities{
	"marks":   markedKit,
	"forking": {Kit: true, More: true, Fork: true, Marks: "loop"},
	"kit":     {Kit: true, More: true},
	"plain":   {},
}

func forEachKind(t *testing.T, test func(t *testing.T, can backend.Capabilities)) {
	for name, can := range kinds {
		t.Run(name, func(t *testing.T) { inBubble(t, func(t *testing.T) { test(t, can) }) })
	}
}
