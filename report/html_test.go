package report

import (
	"encoding/csv"
	"regexp"
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func TestPageNeedsNoOtherFileAndEveryLinkLeadsSomewhere(t *testing.T) {
	for _, run := range []*store.Run{reviewRun(), timedRun(10), historyRun(t), hostileHistory(), {}} {
		page := text(t, HTML, run)
		if fetched := regexp.MustCompile(`(?:src|href)="[^#]|url\(|@import`).FindString(page); fetched != "" {
			t.Errorf("the page needs another file: %s", fetched)
		}
		ids := map[string]int{}
		for _, id := range regexp.MustCompile(` id="([^"]*)"`).FindAllStringSubmatch(page, -1) {
			ids[id[1]]++
		}
		for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
			if ids[link[1]] != 1 {
				t.Errorf("%d places have the id %s", ids[link[1]], link[1])
			}
		}
	}
}

func TestPageDropsNothingAndMarkdownSaysWhatItDrops(t *testing.T) {
	run := reviewRun()
	page := text(t, HTML, run)
	for _, each := range []string{"total &#43;= weigh(item, 200);", "<code>weigh200</code>", ".diff.pb.gz", `class="flame"`} {
		if n := strings.Count(page, each); n != 50 {
			t.Errorf("%s is there %d times", each, n)
		}
	}
	contains(t, text(t, Markdown, run), "10 explained below, and 40 more in report.html", "15 more lines changed", "15 more functions changed")
}

func TestPageShowsWhatIsInDoubt(t *testing.T) {
	run := countedRun(3, 5, "work")
	run.Comparisons[1].Inconclusive, run.Comparisons[1].Limit, run.Comparisons[1].Finding = true, "1%", store.Undecided
	last := &run.Cases[len(run.Cases)-1]
	last.Steady, last.LongRun, last.Calls, last.WarmUp = new(false), true, 4000, 8000
	last.Allocs, last.Missing = new(1.0), map[string]string{"peak": "Go has no such figure"}
	for _, name := range strings.Fields("a b c d e sixth") {
		run.Unmeasured = append(run.Unmeasured, store.Unmeasured{Function: name, File: "x.c", Line: 1})
	}
	contains(t, text(t, HTML, run), "<h2>Inconclusive</h2>", "leaves open whether it is within the limit of 1%",
		"<h2>Unsteady</h2>", "the mean of 4,000 calls after call 8,000", "no peak bytes: Go has no such figure", "<code>sixth</code>")
}

func TestNoBackendIsBestWhileTimesOverlap(t *testing.T) {
	for slower, stars := range map[float64]int{102: 0, 120: 1} {
		run := &store.Run{Cases: []store.Case{{ID: "x", Backend: "a", Samples: []float64{95, 100, 105}}, {ID: "x", Backend: "b", Samples: []float64{slower - 5, slower, slower + 5}}}}
		if got := strings.Count(text(t, HTML, run), `class="best"`); got != stars {
			t.Errorf("100 against %v: %d are best", slower, got)
		}
	}
}

func TestListingKeepsLinesThatHaveNoExcerpt(t *testing.T) {
	l := newListing(&store.Comparison{
		Counts:   map[string]store.CountChange{"Ir": {}},
		Lines:    []store.LineChange{{Now: 90}, {File: "a.c", Line: 2, Was: 8, Removed: true, Source: "old();"}, {File: "a.c", Line: 2, Now: 2}, {File: "a.c", Line: 3, Was: 1, Removed: true}},
		Excerpts: []store.Excerpt{{File: "a.c", Line: 2, Text: []string{"    new();"}}},
	})
	var got []string
	for _, h := range l.Hunks {
		got = append(got, h.Place+" "+h.Rows[0].Cells[0].Text+" "+h.Rows[0].Text)
	}
	if want := "(outside the project) +90 |a.c:2 (removed) -8 old();|a.c +2 new();"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestHistoryInMarkdownAndCSV(t *testing.T) {
	run := historyRun(t)
	contains(t, text(t, Markdown, run), "3 steps, 1 creep, 1 gap", "| Keep a copy of each row | `render` | allocations | **+500.0%** | 2 → 12 | `render.c:21` |",
		"| `render` | instructions | **+2.4%** | 52,000 → 53,240 | 5 |", "| ▄▄██·█████▁▁ |", "does not build", "gcc 14.2.0")
	contains(t, text(t, CSV, run), ",parse,,c,Ir,12400,,step,356a192b7913b04c54574d18c28d46e6395428ab,10000,0.24,1%,,\n", ",render,,c,Ir,53240,,creep,",
		"Start on <b>tables</b>,,,,,,,,,,,,,,does not build\n", ",sort,n=100,c,,,,,,,,,,the worker died of SIGSEGV\n")
	records, err := csv.NewReader(strings.NewReader(text(t, CSV, hostileHistory()))).ReadAll()
	if err != nil || len(records) != 5 {
		t.Fatalf("%d records: %v", len(records), err)
	}
	for _, record := range records {
		if joined := "," + strings.Join(record, ","); strings.Contains(joined, ",=") {
			t.Errorf("a formula in %s", joined)
		}
	}
}

func TestCourseBreaksAtAGapAndAtOtherTools(t *testing.T) {
	run := &store.Run{Metrics: []string{"Ir"}}
	for _, count := range []float64{100, 200, 0, 200, 150} {
		var commit store.Commit
		if count > 0 {
			commit.Cases = []store.Case{{ID: "a", Counts: map[string]float64{"Ir": count}}}
		}
		run.Commits = append(run.Commits, commit)
	}
	run.Commits[4].Changed = []string{"compiler"}
	contains(t, text(t, HTML, run), `d="M0 100H20V0H40M60 0H80M80 50H100"`, `class="gap" style="left:40%;width:20%"`)
}
