package rotation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/store"
)

// An answer is one slot's result.
type answer struct {
	*slot
	result agree.Result
}

func (r *runner) check(rows []row) {
	r.Log.Begin("checking", len(rows))
	p := newPool(r.ctx, rows)
	defer p.close()
	lacksCheck := map[*measure.Backend]bool{}
	for b := range p.cases {
		lacksCheck[b] = b.LacksCheck(r.ctx)
	}
	disagreeing := 0
	for _, row := range rows {
		var answers []answer
		for _, s := range row.withBaselines() {
			if lacksCheck[s.Backend] {
				s.out.Check = &store.Check{Status: store.Unchecked, Detail: s.name() + " has no check command"}
			} else if result, ok := r.ask(p, s); ok {
				answers = append(answers, answer{s, result})
			}
		}
		if r.ctx.Err() != nil {
			return
		}
		if !judge(answers) {
			// Timing takes minutes, and the user may not want to wait for it now.
			if disagreeing++; disagreeing == 1 && !r.CheckOnly && !r.Strict {
				r.Log.Note("backends disagree on %s. Timing goes on; --check-only shows the results sooner", row[0].Key())
			}
		}
		p.done(row)
		r.Log.Step()
	}
}

func (r *runner) ask(p *pool, s *slot) (result agree.Result, ok bool) {
	session, err := p.session(s)
	if r.fail(s, err) {
		return result, false
	}
	start := time.Now()
	checked, err := session.Check(s.Case)
	if r.fail(s, err) {
		return result, false
	}
	s.arity, s.slow = checked.Arity, time.Since(start) > 20*time.Millisecond
	if string(checked.Result) == "null" {
		s.out.Check = &store.Check{Status: store.Unchecked, Detail: s.name() + " gives no result"}
		return result, false
	}
	if result, err = agree.Parse(checked.Result); err != nil {
		err = fmt.Errorf("worker %q answered check, but %w", s.name(), err)
	}
	return result, !r.fail(s, err)
}

// judge gives every answer of one case the same status, since nothing says
// which of two that differ is right. It reports whether all agree.
func judge(answers []answer) bool {
	if len(answers) == 0 {
		return true
	}
	check := store.Check{Status: store.Agrees}
	first := answers[0]
	if details := differences(answers); len(details) > 0 {
		check = store.Check{Status: store.Disagrees, Detail: strings.Join(details, "\n")}
	} else if !slices.ContainsFunc(answers, func(a answer) bool { return a.out.Backend != first.out.Backend }) {
		check = store.Check{Status: store.Unchecked, Detail: "only " + first.out.Backend + " gives a result"}
		if len(answers) > 1 {
			check.Detail += ", which agrees with its baseline's"
		}
	}
	for i, a := range answers {
		a.out.Check = new(check)
		if ratio := agree.Compare(a.result, first.result).RadiusRatio; i > 0 && ratio > 0 {
			a.out.Check.RadiusRatio = &ratio
		}
	}
	return check.Status != store.Disagrees
}

// differences compares every two distinct results, because two balls can each
// overlap a third and yet not each other.
func differences(answers []answer) (details []string) {
	var distinct []agree.Result
	var names []string
	for _, a := range answers {
		if i := slices.IndexFunc(distinct, func(r agree.Result) bool { return agree.Identical(r, a.result) == nil }); i >= 0 {
			names[i] += ", " + a.name()
		} else {
			distinct, names = append(distinct, a.result), append(names, a.name())
		}
	}
	for j := range distinct {
		for i := range j {
			if d := agree.Compare(distinct[i], distinct[j]).Difference; d != nil {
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
