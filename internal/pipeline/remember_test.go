package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/testenv"
)

// The case spins as often as the sum of what it is told in six ways. It reads
// late.txt only at its 5,000th call, which no rehearsal reaches.
const spinningWorker = `#include "attrib.h"
#include "source.h"
int library_turns(void);
static int turns, calls;
static int number_in(const char *path) {
    char text[8] = "";
    int fd = open(path, O_RDONLY);
    if (fd >= 0 && read(fd, text, 7) > 0) close(fd);
    return atoi(text);
}
static void *setup(const attrib_row *row) {
    turns = SOURCE + FLAG + number_in("data.txt") + atoi(getenv("TURNS")) + library_turns();
    return NULL;
}
static void call(void *state) {
    if (++calls == 5000) turns += 100 * number_in("late.txt");
    spin(turns);
}
static void chance(void *state) { spin(getpid() % 1000); }
int main(int argc, char **argv) {
    attrib_add("steady", call)->setup = setup;
    attrib_add("chance", chance);
    return attrib_serve(argc, argv);
}`

// A world says which of the things that a count depends on are edited, by 0 or 1.
type world map[string]int

var editable = []string{"source", "comment", "flag", "data", "late", "variable", "library", "valgrind", "option", "calls", "depth"}

// arrange makes the sandbox and the folder of tools as a world says, and returns the spec of a count in it.
func (w world) arrange(s *sandbox, tools string) Spec {
	s.write("worker.c", spinningWorker)
	s.write("source.h", fmt.Sprintf("%s#define SOURCE %d\n__attribute__((noinline)) static void spin(int n) { while (n--) __asm__ volatile(\"\"); }",
		[]string{"", "// This moves the lines.\n"}[w["comment"]], 10+w["source"]))
	s.write("data.txt", strconv.Itoa(w["data"]))
	s.write("late.txt", strconv.Itoa(w["late"]))
	s.write("attrib.toml", fmt.Sprintf(`[[backend]]
name = "c"
build = 'cc -O0 $ATTRIB_LINE_TABLES -DFLAG=%d -I"$ATTRIB_KIT" worker.c -L%s/0 -lturns -Wl,-rpath,%[2]s/lib -o "$ATTRIB_OUT"'`, w["flag"], tools))
	sh(s.t, tools, fmt.Sprintf(`rm -rf lib; cp -r %d lib; printf '#!/bin/sh\n# %d\nexec %%s "$@"\n' "$(cat real)" >valgrind; chmod +x valgrind`, w["library"], w["valgrind"]))

	spec := s.alone()
	spec.Clock, spec.Choice.Selection.Cases = Timing{}, []string{"steady"}
	spec.Source.Env = []string{"TURNS=" + strconv.Itoa(w["variable"])}
	spec.Source.Valgrind = []string{"--max-stackframe=" + strconv.Itoa(2_000_000+w["option"])}
	spec.Count = &Counting{Options: count.Options{Jobs: 2, Valgrind: valgrind.Options{Depth: 8 + w["depth"]}}, Window: count.Window{Calls: 30 * w["calls"]}}
	return spec
}

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// newTools returns a folder with two versions of a library, in which a script can stand in for Valgrind.
func newTools(t *testing.T) string {
	testenv.Need(t, "valgrind", "cc")
	tools := t.TempDir()
	sh(t, tools, `(command -v valgrind.bin || command -v valgrind) >real
for n in 0 1; do mkdir $n; echo "int library_turns(void) { return $n; }" | cc -shared -fPIC -x c - -o $n/libturns.so; done`)
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	return tools
}

// essence returns all of a count that a user can see.
func essence(s *Side) any {
	c := s.Case()
	c.Remembered, c.Functions = false, new(Project).Functions(s.Target, s.Count)
	var lines []string
	for _, context := range s.Count.Tree.Contexts {
		_, err := os.Stat(context.Object)
		for _, cost := range context.Self {
			lines = append(lines, fmt.Sprint(context.Stack, filepath.Base(context.Object), err == nil, cost))
		}
	}
	slices.Sort(lines)
	return []any{c, lines, s.Count.Course}
}

// The test walks through edits in a seeded order, and then undoes them in turn. A world that is
// new must be counted, and one that recurs must be remembered just as it was counted.
func TestRememberedCountsEqualFreshOnes(t *testing.T) {
	tools, s := newTools(t), newSandbox(t, "", "")
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("ATTRIB_TEST_SEED"), "1"), 10, 64)
	order := slices.Clone(editable)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	// With a set number of calls there is no long run, so the late file would not be read.
	order = append(slices.DeleteFunc(order, func(name string) bool { return name == "calls" }), "calls")

	worlds := []world{{}}
	for _, name := range order {
		next := maps.Clone(worlds[len(worlds)-1])
		next[name] = 1
		worlds = append(worlds, next)
	}
	var fresh []any
	var first float64
	for i, w := range worlds {
		now := &s.run(w.arrange(s, tools)).Outcomes[0].Now
		if now.Count.Remembered || !now.Count.Exact {
			t.Fatalf("in %v, the new count is %+v", w, now.Count)
		}
		turns := w["source"] + w["flag"] + w["data"] + w["variable"] + w["library"] + 100*w["late"]*(1-w["calls"])
		first = cmp.Or(first, now.Count.Instructions())
		// A turn is a handful of instructions, whatever the compiler.
		if more := now.Count.Instructions() - first; more < 2*float64(turns) || more > 8*float64(turns) {
			t.Errorf("after %v, %d more turns cost %v more instructions", order[:i], turns, more)
		}
		fresh = append(fresh, essence(now))
	}
	for i, w := range slices.Backward(worlds) {
		result := s.run(w.arrange(s, tools))
		now := &result.Outcomes[0].Now
		if !now.Count.Remembered || !says(result.Run.Notes, "Remembered counts: 1 of today's 1") {
			t.Errorf("%v is not remembered: %q", w, result.Run.Notes)
		}
		if got := essence(now); !reflect.DeepEqual(got, fresh[i]) {
			t.Errorf("in %v, remembered\n%+v\nand fresh\n%+v", w, got, fresh[i])
		}
	}
	spec := worlds[0].arrange(s, tools)
	spec.Count.Fresh = true
	if now := &s.run(spec).Outcomes[0].Now; now.Count.Remembered || !reflect.DeepEqual(essence(now), fresh[0]) {
		t.Errorf("taken afresh, the count is\n%+v\nand not\n%+v", essence(now), fresh[0])
	}
}

func TestInexactCountsAreTakenAgain(t *testing.T) {
	tools, s := newTools(t), newSandbox(t, "", "")
	spec := world{"calls": 1}.arrange(s, tools)
	spec.Choice.Selection.Cases = nil
	s.run(spec)
	for _, o := range s.run(spec).Outcomes {
		if steady := o.Now.Target.ID == "steady"; o.Now.Count.Remembered != steady || o.Now.Count.Exact != steady {
			t.Errorf("%s: %+v", o.Now.Target.ID, o.Now.Count)
		}
	}
}

// Two sides that differ only in a file that the rehearsal does not read must not pass for identical, in either run.
func TestRememberedSidesKeepWhatTheyRead(t *testing.T) {
	tools, s := newTools(t), newSandbox(t, "", "")
	world{}.arrange(s, tools)
	sh(t, s.dir, "git add .; git -c user.name=t -c user.email=t@example.com commit -qm second")
	spec := world{"late": 1}.arrange(s, tools)
	spec.Against.Commit = "HEAD"
	for _, remembered := range []bool{false, true} {
		o := s.run(spec).Outcomes[0]
		if !o.Moved || o.identical() || o.Now.Count.Remembered != remembered || o.Now.Count.Instructions() < o.Was.Count.Instructions()+200 {
			t.Errorf("moved %t, identical %t, from %+v to %+v", o.Moved, o.identical(), o.Was.Count, o.Now.Count)
		}
	}
}
