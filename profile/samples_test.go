package profile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/callgrind"
	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/internal/trace/annotate"
	"github.com/attrib/attrib/internal/trace/profiles"
)

// expected is what an independent reader found in a file.
type expected struct {
	Events []string
	Totals []int64 `json:"self_total"`
	Parts  int
	Top    [][2]any `json:"top5"`
	Calls  int64    `json:"call_count"`
	Error  string
	Line   int
}

func TestReportedFaults(t *testing.T) { checkFolder(t, filepath.Join("..", "callgrind", "testdata")) }

func TestSampleFiles(t *testing.T) { checkFolder(t, testenv.Shared(t, "callgrind")) }

func checkFolder(t *testing.T, dir string) {
	testenv.Need(t, "go")
	var files map[string]expected
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err == nil {
		err = json.Unmarshal(data, &files)
	}
	if err != nil || len(files) == 0 {
		t.Fatalf("no expected values: %v", err)
	}
	tool, err := exec.Command("go", "tool", "-n", "pprof").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name)
			var converted bytes.Buffer
			done, err := profiles.Convert(&converted, []string{path}, nil)
			if want.Error != "" {
				if text := fmt.Sprintf("%s: line %d: %s", path, want.Line, want.Error); err == nil || err.Error() != text {
					t.Fatalf("got %v, want %s", err, text)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if done.Parts != want.Parts {
				t.Errorf("%d parts, want %d", done.Parts, want.Parts)
			}
			self := checkRecords(t, path, want)
			checkProfile(t, converted.Bytes(), self, want)
			checkAnnotation(t, path, self, want)
			checkOpens(t, strings.TrimSpace(string(tool)), converted.Bytes(), want)
		})
	}
}

// These files' own quotes are all inside <…>, so a pattern can stand in for the splitter.
var contextSuffix = regexp.MustCompile(`'[^<>]*$|'\d+'.*`)

// checkRecords returns the self costs by function, without contexts.
func checkRecords(t *testing.T, path string, want expected) map[string]int64 {
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	totals, written, calls := make([]int64, len(want.Events)), map[string]int64{}, int64(0)
	r := callgrind.NewReader(f)
	for rec := new(callgrind.Record); ; {
		if err := r.Read(rec); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if calls += rec.Calls; rec.Callee == nil {
			written[rec.Function.Name] += rec.Costs[0]
			for e, v := range rec.Costs {
				totals[e] += v
			}
		}
	}
	if !slices.Equal(r.Part().Events, want.Events) || !slices.Equal(totals, want.Totals) || calls != want.Calls {
		t.Errorf("read %v = %v in %d calls, want %+v", r.Part().Events, totals, calls, want)
	}
	for _, top := range want.Top {
		if got := written[top[0].(string)]; float64(got) != top[1] {
			t.Errorf("read %d for %v", got, top)
		}
	}
	self := map[string]int64{}
	for _, top := range want.Top {
		function := contextSuffix.ReplaceAllString(top[0].(string), "")
		self[function] = 0
		for name, v := range written {
			if name == function || strings.HasPrefix(name, function+"'") {
				self[function] += v
			}
		}
	}
	return self
}

func checkProfile(t *testing.T, data []byte, want map[string]int64, file expected) {
	p, err := pprof.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	totals, self := make([]int64, len(file.Events)), map[string]int64{}
	for _, s := range p.Sample {
		// Where this machine has the same libc, there are inlined frames too.
		lines := s.Location[0].Line
		self[lines[len(lines)-1].Function.Name] += s.Value[0]
		for e := range totals {
			totals[e] += s.Value[e]
		}
	}
	if events := profiles.Events(p)[:len(totals)]; !slices.Equal(events, file.Events) || p.DefaultSampleType != events[0] || !slices.Equal(totals, file.Totals) {
		t.Errorf("the profile has %v = %v, by default %s", events, totals, p.DefaultSampleType)
	}
	for name, v := range want {
		if self[name] != v {
			t.Errorf("the profile has %d in %s, want %d", self[name], name, v)
		}
	}
}

func checkAnnotation(t *testing.T, path string, want map[string]int64, file expected) {
	in, err := profiles.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	costs, err := annotate.Read(in)
	if err != nil {
		t.Fatal(err)
	}
	self, calls := map[string]int64{}, int64(0)
	for _, f := range costs.Functions {
		self[f.Name] += f.Self[0]
		calls += f.Calls
		if costs.HasCalls && f.Inclusive[0] > file.Totals[0] {
			t.Errorf("%s includes %d, more than the whole", f.Name, f.Inclusive[0])
		}
	}
	if !slices.Equal(costs.Totals[:len(file.Totals)], file.Totals) || calls != file.Calls {
		t.Errorf("annotate has %v in %d calls", costs.Totals, calls)
	}
	for name, v := range want {
		if self[name] != v {
			t.Errorf("annotate has %d in %s, want %d", self[name], name, v)
		}
	}
}

func checkOpens(t *testing.T, tool string, data []byte, want expected) {
	path := filepath.Join(t.TempDir(), "profile.pb")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	var complaints bytes.Buffer
	cmd := exec.Command(tool, "-top", "-nodecount=1", path)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	// Of negative costs pprof sums the magnitudes.
	hasTotal := bytes.Contains(out, fmt.Appendf(nil, " of %d total", want.Totals[0])) || slices.Contains(want.Events, "SomeCount")
	if err != nil || complaints.Len() > 0 || !hasTotal {
		t.Errorf("go tool pprof: %v\n%s%s", err, &complaints, out)
	}
}
