package saved_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/study/saved"
	"github.com/attrib/attrib/internal/terminal"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/profile"
	"github.com/attrib/attrib/report"
	"github.com/attrib/attrib/store"
)

// FuzzRead checks that whatever can be read can be shown.
func FuzzRead(f *testing.F) {
	paths, _ := filepath.Glob("../../../store/testdata/first_release/*.json")
	for _, path := range append(paths, "../../../store/testdata/history.json") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(showAll)
}

func showAll(t *testing.T, text []byte) {
	d, err := saved.Read(bytes.NewReader(text))
	if err != nil {
		return
	}
	terminal.New(io.Discard).Saved(d)
	for _, write := range []func(io.Writer, *store.Run) error{report.HTML, report.Markdown, report.CSV} {
		if err := write(io.Discard, d.Noted()); err != nil {
			t.Error(err)
		}
	}
}

func TestARunWithoutStacksGetsThoseOfItsProfile(t *testing.T) {
	var sides []*pprof.Profile
	for _, total := range []int{2000, 2600} {
		p, err := profile.FromCallgrind(strings.NewReader(fmt.Sprintf("events: Ir\nfn=work\n1 %d\n", total)))
		if err != nil {
			t.Fatal(err)
		}
		p.Comments = []string{"a (c): totals over 20 calls"}
		sides = append(sides, p)
	}
	difference, _ := profile.Diff(sides[0], sides[1])
	path, err := profiles.Write(t.TempDir(), "a.diff", difference)
	if err != nil {
		t.Fatal(err)
	}
	quoted, _ := json.Marshal(path)
	// A file of that name with other totals is not the run's.
	for now, frames := range map[int]int{130: 2, 140: 0} {
		d, err := saved.Read(strings.NewReader(fmt.Sprintf(`{"version":1,"cases":[],"comparisons":[{"id":"a","profile":%s,"counts":{"Ir":{"was":100,"now":%d}}}]}`, quoted, now)))
		if err != nil {
			t.Fatal(err)
		}
		if got := d.Run.Comparisons[0].Stacks["Ir"]; len(got) != frames {
			t.Errorf("a count of %d has the frames %v", now, got)
		}
	}
}
