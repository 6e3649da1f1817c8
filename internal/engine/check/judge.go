package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/store"
)

// An answer is one worker's result.
type answer struct {
	backend  string
	name     string // the backend's, and whether it is the baseline
	result   agree.Result
	baseline bool
}

// judge gives every answer of one case the same status, since nothing says
// which of two that differ is right.
func judge(answers []answer) (checks []store.Check) {
	if len(answers) == 0 {
		return nil
	}
	check := store.Check{Status: store.Agrees}
	first := answers[0]
	if details := differences(answers); len(details) > 0 {
		check = store.Check{Status: store.Disagrees, Detail: strings.Join(details, "\n")}
	} else if !slices.ContainsFunc(answers, func(a answer) bool { return a.backend != first.backend }) {
		check = store.Check{Status: store.Unchecked, Detail: "only " + first.backend + " gives a result"}
		if len(answers) > 1 {
			check.Detail += ", which agrees with its baseline's"
		}
	}
	for i, a := range answers {
		checks = append(checks, check)
		if ratio := agree.Compare(a.result, first.result).RadiusRatio; i > 0 && ratio > 0 {
			checks[i].RadiusRatio = &ratio
		}
	}
	if check.Status == store.Disagrees {
		for _, i := range majority(answers) {
			checks[i].Majority = true
		}
	}
	return checks
}

// majority returns the places of the answers that most backends share. A baseline
// has no vote, since it is much the same code as its backend.
func majority(answers []answer) (places []int) {
	var voters []int
	var results []agree.Result
	for i, a := range answers {
		if !a.baseline {
			voters, results = append(voters, i), append(results, a.result)
		}
	}
	for i, in := range agree.Majority(results) {
		if in {
			places = append(places, voters[i])
		}
	}
	return places
}

// differences compares every two distinct results, because two balls can each
// overlap a third and yet not each other.
func differences(answers []answer) (details []string) {
	var distinct [][]agree.Result
	var names []string
	for _, a := range answers {
		// A zero without a sign is the same as each of two zeros that differ.
		differs := func(r agree.Result) bool { return agree.Identical(r, a.result) != nil }
		if i := slices.IndexFunc(distinct, func(same []agree.Result) bool { return !slices.ContainsFunc(same, differs) }); i >= 0 {
			distinct[i], names[i] = append(distinct[i], a.result), names[i]+", "+a.name
		} else {
			distinct, names = append(distinct, []agree.Result{a.result}), append(names, a.name)
		}
	}
	for j := range distinct {
		for i := range j {
			if d := firstDifference(distinct[i], distinct[j]); d != nil {
				if d.Path != "" {
					d.Reason += " at " + d.Path
				}
				a, b := agree.Excerpts(d.A, d.B)
				width := max(len(names[i]), len(names[j])) + 1
				details = append(details, fmt.Sprintf("%s:\n  %-*s %s\n  %-*s %s", d.Reason, width, names[i]+":", a, width, names[j]+":", b))
			}
		}
	}
	return details
}

func firstDifference(these, those []agree.Result) *agree.Difference {
	for _, a := range these {
		for _, b := range those {
			if d := agree.Compare(a, b).Difference; d != nil {
				return d
			}
		}
	}
	return nil
}
