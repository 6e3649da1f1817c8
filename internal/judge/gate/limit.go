package gate

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Limit is how far a count may rise.
type Limit struct {
	amount  float64
	percent bool
}

// Usual is the limit by which a search goes if the user has given none.
var Usual = Limit{1, true}

// A comma may only group thousands, since "1,5%" could be meant either way.
var limitForm = regexp.MustCompile(`^\+?((?:[1-9]\d{0,2}(?:[,_]\d{3})+|\d*)(?:\.\d+)?(?:[eE]\d+)?)\s*(%?)$`)

// ParseLimit reads a percentage, "1%", or a number of instructions, "500".
func ParseLimit(text string) (Limit, error) {
	if m := limitForm.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		if amount, err := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(m[1]), 64); err == nil {
			return Limit{amount, m[2] != ""}, nil
		}
	}
	return Limit{}, fmt.Errorf("%q is not a limit.\nGive a percentage, such as 1%% or 0.5%%, or a number of instructions, such as 500; for another metric, write allocs=0 or bytes=5%%", text)
}

func (l Limit) String() string {
	text := strconv.FormatFloat(l.amount, 'f', -1, 64)
	if l.percent {
		text += "%"
	}
	return text
}

// Allowed returns by how many instructions a count may rise.
func (l Limit) Allowed(was float64) float64 {
	if l.percent {
		return was * l.amount / 100
	}
	return l.amount
}

// Passed reports whether a count rose by more than the limit.
func (l Limit) Passed(was, now float64) bool {
	// Counts per call are fractions, and rounding must not carry a rise of
	// just the limit past it.
	return now-was > l.Allowed(was)+4e-16*math.Abs(now)
}
