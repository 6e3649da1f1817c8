package count

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// MarkedArgs are Callgrind's options for a worker that starts instrumentation,
// and asks for its dumps, by itself.
func MarkedArgs() []string { return []string{"--instr-atstart=no", "--vgdb=no"} }

// protocolEffort is more than a kit needs to read a command and answer it.
const protocolEffort = 20_000

// A Region is what Callgrind dumped of one command of a worker that marks its calls.
type Region struct {
	Tree    *calltree.Tree
	Entries int     // how often the marked loop was entered
	Resets  bool    // A reset came before each entry.
	Effort  float64 // as in Stretch, for the whole command

	dumps [][]byte // Tree is their sum, once they are parsed.
}

// Region reads the dump that came with an answer. It takes both results of a session's command.
func (p *Process) Region(answer backend.Answer, err error) (Region, error) {
	region, err := p.unparsedRegion(answer, err)
	if err != nil {
		return Region{}, err
	}
	region.Tree, err = sum(region.dumps)
	return region, err
}

// totalRegion is Region for a caller that wants only the instructions. It spares the
// parsing, and leaves Tree nil, unless some of a runtime's work must be taken out by name.
func (p *Process) totalRegion(answer backend.Answer, err error) (Region, error) {
	if managed(p.Backend) {
		return p.Region(answer, err)
	}
	return p.unparsedRegion(answer, err)
}

func (p *Process) unparsedRegion(answer backend.Answer, err error) (Region, error) {
	if err != nil {
		return Region{}, err
	}
	dumps, err := p.dumps.take(math.MaxInt)
	if err != nil {
		return Region{}, err
	}
	effort := float64(blockSize*blocksIn(dumps) + dumpEffort*int64(len(dumps)-1))
	if wanted := p.strategy.Traits(p.Backend).Trigger; wanted != "" {
		dumps = slices.DeleteFunc(dumps, func(dump []byte) bool { return !strings.Contains(trigger(dump), wanted) })
	}
	if len(dumps) == 0 {
		return Region{}, fmt.Errorf("worker %q says that it marks its calls, but Callgrind wrote no dump.\n"+
			"It may be running in a child process, or the temporary folder may be full", p.Backend.Name)
	}
	return Region{Entries: max(1, answer.Regions), Resets: answer.Regions > 0, Effort: effort, dumps: dumps}, nil
}

// dumped returns all the instructions in a region's dumps.
func (r Region) dumped() (total int64) {
	for _, dump := range r.dumps {
		stated, _ := statedTotal(dump)
		total += stated
	}
	return total
}

// Arrange roots the measured thread's stacks at the function that holds the
// loop, and hangs the others under frames that say why. It returns the
// instructions that it set aside because they vary by chance.
func (p *Process) Arrange(tree *calltree.Tree, root string, r *Reading) (setAside int64) {
	setAside = p.tidy(tree, root, r)
	tree.Drop(func(context *calltree.Context) bool {
		return context.Total(0) == 0 && !slices.Contains(context.Stack, root)
	})
	handlers := tree.Handlers(&p.symbols, func(name string) bool { return name != root })
	tree.Restack(func(stack []string) []string {
		switch at := slices.Index(stack, root); {
		case at >= 0:
			return stack[:at+1]
		case len(stack) > p.depth():
			return append(stack, calltree.Truncated)
		case handlers[stack[len(stack)-1]]:
			return append(stack, calltree.SignalHandlers)
		}
		return append(stack, calltree.OtherThreads)
	})
	return setAside
}
