package attrib

import (
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/store"
)

// Limits say what fails a comparison.
type Limits struct {
	// Rise says how far figures may rise, each as --limit takes it: "1%", "allocs=0" or "bytes=5%".
	Rise []string
	// FailSlower fails a case that the clock calls slower.
	FailSlower bool
	// Strict refuses to pass a case that is inconclusive, or an edit that no counted call ran.
	Strict bool
}

// A Status says how a run stands to its limits. It is the exit status of the attrib command.
type Status int

// The statuses. The zero Status is Pass, so look at a call's error first.
const (
	Pass    Status = 0
	Fail    Status = 1 // A limit is passed, or backends disagree.
	NotDone Status = 2 // Something could not be measured, so the run cannot answer.
)

// A Verdict is a status, with a sentence for each cause of it or doubt about it.
type Verdict struct {
	Status  Status
	Reasons []string
}

// Apply judges a run that holds comparisons. It returns a copy in which they are
// marked with their limits. Marks that the run has already, on other metrics, still count.
func (l Limits) Apply(run *store.Run) (*store.Run, Verdict, error) {
	rules, err := l.rules()
	if err != nil {
		return nil, Verdict{Status: NotDone}, err
	}
	g, err := gate.New(nil, rules)
	if err != nil {
		return nil, Verdict{Status: NotDone}, err
	}
	judged, result := g.Apply(run)
	return judged, verdictOf(result), nil
}

func (l Limits) rules() (rules gate.Rules, err error) {
	rules.FailSlower, rules.Strict = l.FailSlower, l.Strict
	for _, limit := range l.Rise {
		rules, err = rules.WithLimit(limit)
		if err != nil {
			return rules, err
		}
	}
	return rules, nil
}

func verdictOf(result gate.Result) Verdict {
	return Verdict{Status: Status(result.Outcome), Reasons: result.Reasons}
}
