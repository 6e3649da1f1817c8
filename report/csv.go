package report

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

var csvHeader = strings.Fields("id labels backend metric was now change lo hi spread p_raw p exact verdict finding limit over_limit error")

// CSV writes one row for each case and metric: each counted event, "ns",
// each amount, such as "bytes", all per call, and each unit that the case reported. What was not measured is empty. Text that
// a spreadsheet would run as a formula gets a leading apostrophe.
//
// A history has other columns, and a row for each commit, case and metric.
func CSV(w io.Writer, run *store.Run) error {
	if len(run.Commits) > 0 {
		return writeCSV(w, historyHeader, historyRows(run))
	}
	comparisons := comparisonsByCase(run)
	var rows []map[string]string
	for _, c := range run.Now() {
		rows = append(rows, csvRows(&c, comparisons[nameOf(&c)])...)
	}
	return writeCSV(w, csvHeader, rows)
}

func writeCSV(w io.Writer, header []string, rows []map[string]string) error {
	records := [][]string{header}
	for _, row := range rows {
		record := make([]string, len(header))
		for i, column := range header {
			record[i] = row[column]
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvRows(c *store.Case, d *store.Comparison) []map[string]string {
	if d == nil {
		d = &store.Comparison{Error: c.Error}
	}
	var rows []map[string]string
	add := func(name string, now *float64, change *store.CountChange) map[string]string {
		row := map[string]string{
			"id": csvText(c.ID), "labels": csvText(strings.TrimSpace(c.Key()[len(c.ID):])), "backend": csvText(c.Backend),
			"metric": csvText(name), "now": number(now), "finding": csvText(string(d.Finding)), "error": csvText(d.Error),
		}
		if change != nil {
			row["was"] = number(&change.Was)
			if change.Was != 0 {
				row["change"] = number(new((change.Now - change.Was) / change.Was))
			}
		}
		if limit, limited := d.Limits[name]; limited {
			row["limit"], row["over_limit"] = csvText(limit.Limit), strconv.FormatBool(limit.Over)
		}
		rows = append(rows, row)
		return row
	}
	for _, event := range c.Events() {
		exact, spread := c.Exact, countSpread(c, event)
		var change *store.CountChange
		if count, ok := d.Counts[event]; ok {
			change, exact = &count, d.Exact
			if count.Spread > 0 {
				spread = &count.Spread
			}
		}
		row := add(event, new(c.Counts[event]), change)
		row["spread"] = number(spread)
		if exact != nil {
			row["exact"] = strconv.FormatBool(*exact && (spread == nil || *spread == 0))
		}
		if d.Limit != "" && len(d.Limits) == 0 && event == d.Event() {
			row["limit"], row["over_limit"] = csvText(d.Limit), strconv.FormatBool(d.OverLimit)
		}
	}
	if samples := c.Times(); len(samples) > 0 {
		q1, median, q3 := stats.Quartiles(samples)
		row := add("ns", &median, nil)
		if len(samples) > 1 {
			row["spread"] = number(new(q3 - q1))
		}
		if t := d.Time; t != nil {
			row["was"], row["now"] = number(new(format.TimeBefore(t))), number(&t.Now)
			row["change"], row["lo"], row["hi"] = number(t.Change), number(t.Lo), number(t.Hi)
			row["p_raw"], row["p"], row["verdict"] = number(&t.PRaw), number(&t.P), csvText(string(t.Verdict))
		}
	}
	amounts, changes := c.Amounts(), d.Amounts()
	for _, name := range metric.Names(amounts) {
		var change *store.CountChange
		if compared, ok := changes[name]; ok {
			change = &compared
		}
		row := add(name, new(amounts[name]), change)
		if spread, repeated := c.AmountSpreads[name]; repeated {
			spread = max(spread, changes[name].Spread)
			row["spread"], row["exact"] = number(&spread), strconv.FormatBool(spread == 0)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Units)) {
		samples := c.Units[name].Samples
		if len(samples) == 0 {
			continue
		}
		q1, median, q3 := stats.Quartiles(samples)
		var change *store.CountChange
		u, compared := d.Units[name]
		if compared {
			change = &store.CountChange{Was: u.Was, Now: u.Now}
		}
		row := add(name, &median, change)
		if len(samples) > 1 {
			row["spread"] = number(new(q3 - q1))
		}
		if compared {
			row["p_raw"], row["p"], row["verdict"] = number(&u.PRaw), number(&u.P), csvText(string(u.Verdict))
		}
	}
	if len(rows) == 0 {
		add("", nil, nil)
	}
	return rows
}

func countSpread(c *store.Case, event string) *float64 {
	if spread, ok := c.Spreads[event]; ok {
		return &spread
	}
	if event == c.Event() {
		return c.CountSpread
	}
	return nil
}

func number(v *float64) string {
	switch {
	case v == nil:
		return ""
	case *v > -1e-6 && *v < 1e-6:
		return strconv.FormatFloat(*v, 'g', -1, 64)
	}
	return strconv.FormatFloat(*v, 'f', -1, 64)
}

func csvText(s string) string {
	s = format.Text(s)
	if start := strings.TrimSpace(s); start != "" && slices.Contains([]byte("=+-@"), start[0]) {
		return "'" + s
	}
	return s
}

// A caseName tells a case from the others of its side.
type caseName struct{ key, backend string }

func nameOf(c *store.Case) caseName { return caseName{c.Key(), c.Backend} }

func comparisonsByCase(run *store.Run) map[caseName]*store.Comparison {
	byCase := map[caseName]*store.Comparison{}
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		byCase[caseName{c.Key, c.Backend}] = c
	}
	return byCase
}
