package report

import (
	"maps"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

var historyHeader = strings.Fields("commit position date subject tags id labels backend metric now spread finding from was change limit changed error")

// historyRows has a row for each figure at each commit. A step or a creep is in the row of the commit that it ends at.
func historyRows(run *store.Run) (rows []map[string]string) {
	h := newHistoryView(run, false)
	for _, commit := range run.Commits {
		shared := map[string]string{
			"commit": csvText(commit.Hash), "position": strconv.Itoa(commit.Position), "date": csvText(commit.Date), "subject": csvText(commit.Subject),
			"tags": csvText(strings.Join(commit.Tags, " ")), "changed": csvText(strings.Join(commit.Changed, "; ")), "error": csvText(commit.Gap),
		}
		if len(commit.Cases) == 0 {
			rows = append(rows, shared)
		}
		for i := range commit.Cases {
			c := &commit.Cases[i]
			ofCase := maps.Clone(shared)
			ofCase["id"], ofCase["labels"], ofCase["backend"] = csvText(c.ID), csvText(strings.TrimSpace(c.Key()[len(c.ID):])), csvText(c.Backend)
			ofCase["error"] = csvText(c.Error)
			figures := h.figureRows(commit.Hash, c, ofCase)
			if len(figures) == 0 {
				figures = append(figures, ofCase)
			}
			rows = append(rows, figures...)
		}
	}
	return rows
}

func (h *historyView) figureRows(hash string, c *store.Case, shared map[string]string) (rows []map[string]string) {
	for _, name := range h.run.Metrics {
		point := format.PointOf(c, name)
		if !point.Measured {
			continue
		}
		row := maps.Clone(shared)
		row["metric"], row["now"] = csvText(name), number(&point.Value)
		if point.Spread > 0 {
			row["spread"] = number(&point.Spread)
		}
		// Steps come first, and a creep does not replace one.
		for _, f := range h.found[courseName{c.Key(), c.Backend, name}] {
			if m := f.move; m.To == hash && row["finding"] == "" {
				row["finding"], row["from"], row["was"], row["limit"] = f.kind(), csvText(m.From), number(&m.Was), csvText(m.Limit)
				if m.Was != 0 {
					row["change"] = number(new((m.Now - m.Was) / m.Was))
				}
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (f finding) kind() string {
	if f.step == nil {
		return "creep"
	}
	return "step"
}
