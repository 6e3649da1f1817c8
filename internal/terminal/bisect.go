package terminal

import (
	"fmt"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/study/bisect"
)

func commitTitle(c checkout.Commit) string { return c.Short() + " " + format.Clip(c.Subject, 72) }

// BisectStep describes one commit that was tried.
func BisectStep(step bisect.Step) string {
	if step.Verdict == bisect.Skipped {
		return fmt.Sprintf("skipped %s: it %s", commitTitle(step.Commit), step.Reason)
	}
	return fmt.Sprintf("%-7s %s: %s", step.Verdict, commitTitle(step.Commit), bisectCount(step.Count))
}

func bisectCount(c bisect.Count) string {
	if c.Spread > 0 {
		return "~" + format.Count(c.Value)
	}
	return format.Count(c.Value)
}

// BisectRange describes the change from the good commit to the bad one.
func BisectRange(o *bisect.Outcome) string {
	good, bad := o.Good.Count, o.Bad.Count
	return fmt.Sprintf("%s → %s (%s) over the %s from %s to %s", bisectCount(good), bisectCount(bad), format.CountChange(store.CountChange{Was: good.Value, Now: bad.Value}),
		format.Plural(o.Commits, "commit"), o.Good.Commit.Short(), o.Bad.Commit.Short())
}

// Bisect prints which commit took a case past a limit, after those that did so
// through data layout alone.
func (p *Printer) Bisect(key, limit string, o *bisect.Outcome, layout []checkout.Commit) {
	first := o.First.Commit
	if len(o.Suspects) == 0 {
		p.Line("%s %s", p.Bold(fmt.Sprintf("%s rose past %s at", format.Text(key), limit)), p.Bad(commitTitle(first)))
	} else {
		p.Line("%s %s", p.Bold(fmt.Sprintf("%s rose past %s at or before", format.Text(key), limit)), p.Bad(commitTitle(first)))
	}
	p.Line("  commit %s, by %s on %s", first.Hash, format.Text(first.Author), first.Date)
	if o.Merge != nil {
		p.Line("  merged by %s; measured against the start of its branch", commitTitle(*o.Merge))
	}
	p.Line("  in all: %s; %d tried", BisectRange(o), len(o.Steps))
	if len(o.Suspects) > 0 {
		p.Line("  The cause may also be in a commit that had to be skipped:")
		const most = 10
		for _, c := range o.Suspects[:min(most, len(o.Suspects))] {
			p.Line("    %s", commitTitle(c))
		}
		if len(o.Suspects) > most {
			p.Line("    and %d more", len(o.Suspects)-most)
		}
	}
	for _, c := range layout {
		p.Line("  passed over %s, which only moved data", commitTitle(c))
	}
	if o.Crept {
		p.Line("  This commit alone stays within the limit: earlier ones used up part of it.")
	}
	if o.RoseAgain {
		p.Line("  The count rose past the limit again later: bisect on with --good %s", first.Short())
	}
}
