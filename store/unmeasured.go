package store

import "slices"

// An Unmeasured is a function that the diff edited, and that is in the worker,
// but whose edited lines no counted call ran.
type Unmeasured struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"` // where the edit begins, in today's file
}

// unmeasuredByAll returns the edits that no shard measured. A shard without
// comparisons has looked for none.
func unmeasuredByAll(shards []*Run) (unmeasured []Unmeasured) {
	first := true
	for _, s := range shards {
		switch {
		case len(s.Comparisons) == 0:
		case first:
			unmeasured, first = slices.Clone(s.Unmeasured), false
		default:
			unmeasured = slices.DeleteFunc(unmeasured, func(u Unmeasured) bool { return !slices.Contains(s.Unmeasured, u) })
		}
	}
	return orNil(unmeasured)
}
