package annotate

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/internal/trace/profiles"
)

func command(t *testing.T, args ...string) string {
	t.Helper()
	testenv.Need(t, args[0])
	out, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// dump runs testdata/app.c's main under Callgrind.
func dump(t *testing.T, options ...string) string {
	app, out := filepath.Join(t.TempDir(), "app"), filepath.Join(t.TempDir(), "out")
	source, _ := filepath.Abs("testdata/app.c")
	command(t, "cc", "-O0", "-g", source, "-o", app)
	command(t, slices.Concat([]string{"valgrind", "--tool=callgrind", "--toggle-collect=main", "--callgrind-out-file=" + out}, options, []string{app})...)
	return out
}

func read(t *testing.T, path string, stdin []byte) *Costs {
	t.Helper()
	in, err := profiles.Open(path, bytes.NewReader(stdin))
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	costs, err := Read(in)
	if err != nil {
		t.Fatal(err)
	}
	return costs
}

// peer runs callgrind_annotate on two events, and sums the rows that match a
// pattern under its first group.
func peer(t *testing.T, pattern string, args ...string) map[string][2]int64 {
	out := command(t, append([]string{"callgrind_annotate", "--show=Ir,D1mr", "--show-percs=no", "--threshold=100"}, args...)...)
	rows := map[string][2]int64{}
	for _, m := range regexp.MustCompile(`(?m)^ *([\d,]+) +([\d,]+|\.) +`+pattern).FindAllStringSubmatch(out, -1) {
		row := rows[m[3]]
		for i := range row {
			v, _ := strconv.ParseInt(strings.ReplaceAll(m[1+i], ",", ""), 10, 64)
			row[i] += v
		}
		rows[m[3]] = row
	}
	return rows
}

func TestAgreesWithCallgrindAnnotate(t *testing.T) {
	path := dump(t, "--cache-sim=yes", "--dump-instr=yes", "--collect-jumps=yes")
	costs := read(t, path, nil)
	pair := func(v []int64) [2]int64 { return [2]int64{v[0], v[slices.Index(costs.Events, "D1mr")]} }
	self, inclusive, called, lines := map[string][2]int64{}, map[string][2]int64{}, map[string][2]int64{}, map[string][2]int64{}
	for _, f := range costs.Functions {
		if f.Self[0] == 0 {
			continue
		}
		self[f.Name], inclusive[f.Name] = pair(f.Self), pair(f.Inclusive)
		for _, call := range f.Callers {
			if f.Name == "spin" || f.Name == "cheap" {
				key := fmt.Sprintf("%s (%dx)", f.Name, call.Count)
				called[key] = [2]int64{called[key][0] + call.Costs[0], called[key][1] + pair(call.Costs)[1]}
			}
		}
	}
	report, err := costs.Select(Options{Threshold: 100, Auto: true})
	if err != nil || len(report.Sources) != 1 {
		t.Fatalf("%v, %v", report, err)
	}
	for _, line := range report.Sources[0].Lines {
		if text := strings.TrimSpace(line.Text); text != "}" && line.Self != nil {
			lines[text] = [2]int64{lines[text][0] + line.Self[0], lines[text][1] + pair(line.Self)[1]}
		}
	}
	for _, c := range []struct {
		what      string
		got, want map[string][2]int64
	}{
		{"self", self, peer(t, `\S*app\.c:(\w+)('2)? \[`, "--auto=no", path)},
		// Its rows without a depth are the outermost calls, which hold the rest.
		{"inclusive", inclusive, peer(t, `\S*app\.c:(\w+) \[`, "--auto=no", "--inclusive=yes", path)},
		{"calls", called, peer(t, `> +\S*app\.c:((?:spin|cheap) \(\d+x\))`, "--auto=no", "--tree=calling", path)},
		{"lines", lines, peer(t, `([a-z].*(?:[;{)]|; \}))$`, path)},
	} {
		if len(c.want) < 3 || !maps.Equal(c.got, c.want) {
			t.Errorf("%s:\ngot  %v\nwant %v", c.what, c.got, c.want)
		}
	}
}

// One run's costs are the same with or without contexts, and after conversion.
func TestEveryFormOfARunAgrees(t *testing.T) {
	figures := func(c *Costs) map[string][2]int64 {
		all := map[string][2]int64{}
		for _, f := range c.Functions {
			if f.Self[0] != 0 {
				all[f.Name] = [2]int64{f.Self[0], f.Inclusive[0]}
			}
		}
		return all
	}
	want := figures(read(t, dump(t), nil))
	contexts := dump(t, "--separate-callers=100")
	var converted bytes.Buffer
	if done, err := profiles.Convert(&converted, []string{contexts}, nil); err != nil || done.Estimated {
		t.Fatalf("%+v, %v", done, err)
	}
	for form, costs := range map[string]*Costs{"contexts": read(t, contexts, nil), "profile": read(t, "-", converted.Bytes())} {
		if got := figures(costs); len(got) != 7 || !maps.Equal(got, want) {
			t.Errorf("%s:\ngot  %v\nwant %v", form, got, want)
		}
	}
}
