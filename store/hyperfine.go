package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A hyperfineResult is one command's runs. Version 1 has a list for each figure,
// and version 2 has an object for each run.
type hyperfineResult struct {
	Command, Name string
	Parameters    Labels

	Times     []*float64
	Memory    []float64 `json:"memory_usage_byte"`
	ExitCodes []*int    `json:"exit_codes"`

	Measurements []struct {
		Wall     hyperfineFigure `json:"time_wall_clock"`
		Memory   hyperfineFigure `json:"memory_peak_resident"`
		ExitCode *int            `json:"exit_code"`
	}
}

func (r hyperfineResult) id() string { return strings.TrimSpace(cmp.Or(r.Name, r.Command)) }

type hyperfineFigure struct {
	Value *float64
	Unit  string
}

// parseHyperfine reads what hyperfine --export-json writes. Each run is one sample.
func parseHyperfine(data []byte) (*Run, error) {
	var doc struct{ Results []hyperfineResult }
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, jsonError(data, err)
	}
	run := &Run{}
	uses := map[string]int{}
	for _, result := range doc.Results {
		uses[result.id()]++
	}
	for i, result := range doc.Results {
		c := Case{ID: result.id(), K: 1}
		if c.ID == "" {
			return nil, fmt.Errorf(`%w: it has "results" as hyperfine's JSON does, but result %d names no "command"`, ErrNotRun, i+1)
		}
		// A command usually spells out its parameters, but they may only reach --prepare.
		if uses[c.ID] > 1 {
			c.Labels = result.Parameters
		}
		for _, m := range result.Measurements {
			if m.Wall.Unit != "second" {
				return nil, &CaseError{i + 1, c.Key(), "time_wall_clock", fmt.Sprintf(`has the unit %.20q, and not "second"`, m.Wall.Unit)}
			}
			result.Times = append(result.Times, m.Wall.Value)
			result.ExitCodes = append(result.ExitCodes, m.ExitCode)
			if m.Memory.Value != nil && m.Memory.Unit == "byte" {
				result.Memory = append(result.Memory, *m.Memory.Value)
			}
		}
		if len(result.Times) == 0 {
			return nil, &CaseError{i + 1, c.Key(), "times", "is missing or empty"}
		}
		if problem := c.setTimes(result.Times, 1e9); problem != "" {
			return nil, &CaseError{i + 1, c.Key(), "times", problem}
		}
		// Where hyperfine cannot read the memory, it writes 0.
		if len(result.Memory) > 0 && !slices.ContainsFunc(result.Memory, func(v float64) bool { return v <= 0 || !usable(v) }) {
			c.setUnit("peak-RSS-bytes", Unit{Samples: result.Memory, Better: Lower})
		}
		if slices.ContainsFunc(result.ExitCodes, func(code *int) bool { return code == nil || *code != 0 }) {
			run.warn("%s did not always exit with status 0, so its times may be those of a failure", c.Key())
		}
		run.Cases = append(run.Cases, c)
	}
	numberRepeats(run.Cases)
	return run, nil
}
