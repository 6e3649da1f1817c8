package saved

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/study/growth"
	"github.com/attrib/attrib/store"
)

// Noted returns the run with the document's answer at the head of its notes,
// for the formats that take only a run.
func (d *Document) Noted() *store.Run {
	var notes []string
	if d.Bisection != nil {
		notes = d.Bisection.Sentences()
	}
	for _, s := range d.Series {
		notes = append(notes, seriesSentence(s))
	}
	run := *d.Run
	run.Notes = slices.Concat(notes, run.Notes)
	return &run
}

// Sentences words a bisection, the answer first.
func (b *Bisection) Sentences() []string {
	at := "at"
	if len(b.Suspects) > 0 {
		at = "at or before"
	}
	figure := format.EventName(cmp.Or(b.Metric, "instructions"))
	said := []string{fmt.Sprintf("Between %.10s and %.10s, %s rose past %s %s %.10s: %s", b.Good, b.Bad, figure, b.Limit, at, b.Commit, b.Subject)}
	add := func(applies bool, sentence string) {
		if applies {
			said = append(said, sentence)
		}
	}
	add(b.Merge != "", fmt.Sprintf("It was merged by %.10s, and is measured against the start of its branch.", b.Merge))
	add(len(b.Suspects) > 0, "The cause may also be in a commit that had to be skipped: "+shortHashes(b.Suspects))
	add(len(b.Layout) > 0, "Passed over, since they only moved data: "+shortHashes(b.Layout))
	add(b.Crept, "This commit alone stays within the limit: earlier ones used up part of it.")
	add(b.RoseAgain, "The figure rose past the limit again later.")
	var tried []string
	for _, step := range b.Steps {
		outcome := cmp.Or(step.Reason, format.Inexact(new(step.Spread == 0))+format.Count(step.Count))
		tried = append(tried, fmt.Sprintf("%.10s %s (%s)", step.Hash, step.Verdict, outcome))
	}
	add(len(tried) > 0, "Tried: "+strings.Join(tried, ", "))
	return said
}

func shortHashes(hashes []string) string {
	var short []string
	for _, hash := range hashes {
		short = append(short, fmt.Sprintf("%.10s", hash))
	}
	return strings.Join(short, ", ")
}

func seriesSentence(s *growth.Series) string {
	name := s.Name
	if s.Backend != "" {
		name += " (" + s.Backend + ")"
	}
	text := fmt.Sprintf("%s: against %s, the exponent of %s is %s.", name, s.By, format.EventName(s.Event), exponents(s))
	if s.Net != nil {
		text += fmt.Sprintf(" Less a fixed cost, it is %.2f through the largest three.", *s.Net)
	}
	switch {
	case s.Was == nil:
	case s.Changed:
		text += " It changed, from " + exponents(s.Was) + "."
	default:
		text += " That is no notable change from " + exponents(s.Was) + "."
	}
	return text
}

func exponents(s *growth.Series) string {
	return fmt.Sprintf("%.2f over all sizes and %.2f between the largest two", s.Exponent, s.Last())
}
