package history

import (
	"math"
	"strings"

	"github.com/attrib/attrib/internal/judge/gate"
)

// limits say how far each figure may move, up or down, without being a step.
type limits struct{ gate *gate.Gate }

// onWork returns the limit on a case's instructions, which is 1% unless the user has given one.
func (l limits) onWork(id string) gate.Limit {
	if limit, given := l.gate.Limit(id); given {
		return limit
	}
	return gate.Usual
}

// on returns the limit on any figure. One that has none follows that on instructions, if that is a percentage.
func (l limits) on(metric, id string) gate.Limit {
	if limit, given := l.gate.LimitOn(metric, id); given {
		return limit
	}
	if limit := l.onWork(id); strings.HasSuffix(limit.String(), "%") {
		return limit
	}
	return gate.Usual
}

// past reports whether a rise or a fall from was is larger than a limit.
func past(limit gate.Limit, was, change float64) bool { return limit.Passed(was, was+math.Abs(change)) }
