package audit

import (
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/gate"
)

// Apply marks the cases with their limits. It is a finding if a case's noise is
// more than its limit.
func Apply(g *gate.Gate, cases []Case) (result gate.Result) {
	var over, failed []string
	for i := range cases {
		c := &cases[i]
		if c.Error != "" {
			failed = append(failed, c.Key)
		} else if limit, ok := g.Limit(c.ID); ok {
			c.Limit, c.OverLimit = limit.String(), limit.Passed(c.Least, c.Most)
			if c.OverLimit {
				over = append(over, c.Key)
			}
		}
	}
	if len(over) > 0 {
		result.Outcome, result.Reasons = gate.Finding, append(result.Reasons, "the noise is more than the limit in "+format.Some(over, 3))
	}
	if len(failed) > 0 {
		result.Outcome, result.Reasons = gate.NotDone, append(result.Reasons, format.Some(failed, 3)+" could not be audited")
	}
	return result
}
