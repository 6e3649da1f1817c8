package pipeline

import (
	"cmp"
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/backend/backendtest"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/store"
)

// The tests here run the whole pipeline on a worker in shell, whose clock is
// arithmetic, and on an engine that counts by arithmetic too. Both read their
// figures from the project's file costs.sh, so each side has its own.
const shellWorker = `. ./costs.sh
while read -r verb which n; do
  case $verb in
  quit) exit ;;
  version) echo "{\"attrib\":1,\"early\":$early,\"late\":${late:-$early},\"spread\":${spread:-0},\"shared\":${shared:-0}}" ;;
  list) echo "{\"cases\":[$(for id in ${cases:-x.f}; do printf '{"id":"%s"}' $id; done | sed 's/}{/},{/g')]}" ;;
  check) echo "{\"result\":${result:-1}}" ;;
  calls) echo "{\"elapsed\":$((n * ${nanos:-100}))}" ;;
  esac
done
`

// A fakeEngine counts early instructions in a case's first 5,000 calls, and late in the others.
type fakeEngine struct {
	mu       sync.Mutex
	requests []count.Request
}

func (*fakeEngine) Name() string                             { return "fake" }
func (*fakeEngine) CountsWork() bool                         { return true }
func (*fakeEngine) Describe(bool) (map[string]any, []string) { return map[string]any{"fake": 1}, nil }

func (e *fakeEngine) Count(_ context.Context, requests []count.Request, opts count.Options) (counts []count.Count) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.requests = append(e.requests, requests...)
	for _, r := range requests {
		fact := func(key string) float64 { return r.Target.Backend.Facts[key].(float64) }
		w := count.Window{WarmUp: cmp.Or(r.Window.WarmUp, 1), Calls: cmp.Or(r.Window.Calls, 20), Long: r.Window.Long}
		cost := fact("early")
		if w.WarmUp >= 5000 {
			cost = fact("late")
		}
		if !opts.Isolate {
			cost += fact("shared")
		}
		// A count that does not repeat differs in each layout too, and otherwise on each side.
		cost += math.Round(3 * fact("spread") * math.Sin(float64(opts.AddressShift)*cost))
		c := count.Count{Window: w, Events: map[string]float64{"Ir": cost}, Repeats: 2, Exact: fact("spread") == 0, Isolated: opts.Isolate}
		c.Tree = &calltree.Tree{Events: []string{"Ir"}, Contexts: []*calltree.Context{
			{Stack: []string{"f"}, Self: []calltree.Cost{{Values: []int64{int64(cost) * int64(w.Calls)}}}},
		}}
		if !c.Exact {
			c.Spreads = map[string]float64{"Ir": fact("spread")}
		}
		if r.Look != (count.Look{}) {
			late := cost - fact("early") + fact("late")
			reach := min(r.Look.Calls, int(float64(r.Look.Instructions)/late))
			c.Course = &count.Course{Look: r.Look, Reach: reach, EarlyCalls: w.Calls, Early: cost, Mean: late, Late: late, Effort: late}
		}
		counts = append(counts, c)
	}
	return counts
}

// A sandbox is a git repository with a suite.
type sandbox struct {
	t      *testing.T
	dir    string
	engine *fakeEngine
	log    *backendtest.Log
}

// newSandbox commits the costs was, and leaves the costs now in the working tree.
func newSandbox(t *testing.T, was, now string, toml ...string) *sandbox {
	t.Helper()
	testenv.Need(t, "git")
	t.Setenv("ATTRIB_CACHE", t.TempDir())
	s := &sandbox{t: t, dir: t.TempDir(), engine: &fakeEngine{}, log: &backendtest.Log{}}
	s.write("attrib.toml", "[[backend]]\nname = 'sh'\nrun = ['sh', 'worker.sh']\nharness = ['worker.sh']\n"+strings.Join(toml, "\n"))
	s.write("worker.sh", shellWorker)
	s.write("costs.sh", was)
	git := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first")
	git.Dir = s.dir
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.write("costs.sh", now)
	return s
}

func (s *sandbox) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text+"\n"), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

// gate returns the spec of count --baseline HEAD --limit 1%, with few samples on the clock.
func (s *sandbox) gate() Spec {
	return Spec{
		Source: Source{Dir: s.dir, Timeout: time.Minute}, Against: Against{Commit: "HEAD"}, Gate: gate.Rules{Limit: "1%"},
		Count: &Counting{Engine: s.engine}, Profiles: MovedCases, OutDir: s.t.TempDir(), Verdict: store.DefaultOptions(),
		Clock: Timing{Cases: MovedCases, Pairs: clock.Plan{Pairs: 8, Rounds: 1, CPU: proc.AllowedCPUs()[0]}},
	}
}

// alone returns the spec of a count without another side.
func (s *sandbox) alone() Spec {
	spec := s.gate()
	spec.Against, spec.Gate = Against{}, gate.Rules{}
	return spec
}

func (s *sandbox) run(spec Spec) *Result {
	s.t.Helper()
	result, err := Run(s.t.Context(), spec, s.log)
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

// save counts the working tree, and returns the file that holds the run.
func (s *sandbox) save(change func(*store.Case)) string {
	s.t.Helper()
	run, path := s.run(s.alone()).Run, filepath.Join(s.t.TempDir(), "run.json")
	change(&run.Cases[0])
	if err := store.WriteFile(path, run); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func says(texts []string, part string) bool { return strings.Contains(strings.Join(texts, "\n"), part) }
