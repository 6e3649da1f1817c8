package rotation

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/store"
)

// nearEmpty is how many empty calls a call must take for the subtraction to be trusted.
const nearEmpty = 4

// A timer takes samples from one pool of workers.
type timer struct {
	*runner
	pool    *pool
	empties map[emptyKey][]float64
}

type emptyKey struct {
	backend *measure.Backend
	arity   int
}

func (r *runner) newTimer(rows []row, cpus ...int) *timer {
	return &timer{r, newPool(r.ctx, rows, cpus...), map[emptyKey][]float64{}}
}

func (r *runner) time(rows []row) {
	if len(rows) == 0 {
		return
	}
	if share, ok := busyShare(r.ctx, r.CPU); ok && share > busyLimit {
		r.warn("CPU %d was %.0f%% busy before the run, so times may be slow and unsteady. Stop other work, or choose another with --cpu", r.CPU, 100*share)
	}
	r.Log.Begin("timing", len(rows))
	t := r.newTimer(rows, r.CPU)
	if r.Once {
		t.rotate(rows, 0)
	} else {
		t.watched(rows)
	}
	t.pool.close()
	if !r.Once {
		r.confirm(rows)
		r.onAllCPUs(rows)
	}
}

// rotate times rows, of which the first has the given place in the run. Each
// row starts with another backend, so that none always follows the same one.
func (t *timer) rotate(rows []row, place int) {
	for i, row := range rows {
		for turn := range row {
			if t.ctx.Err() != nil {
				return
			}
			s := row[(place+i+turn)%len(row)]
			switch sides := slices.DeleteFunc([]*slot{s, s.baseline}, func(s *slot) bool { return !s.live() }); {
			case !s.live():
			case t.Once:
				t.cold(sides)
			default:
				t.warm(sides)
			}
		}
		t.pool.done(row)
		t.Log.Step()
	}
}

// rounds is how many samples each side gets. Beside a baseline, they must be
// enough for a rank test to survive the correction over the whole run.
func (r *runner) rounds(sides []*slot) int {
	if len(sides) == 1 || r.Once {
		return r.Repeats
	}
	// With just enough, one round against the rest would lose the verdict.
	return max(r.Repeats, stats.RoundsNeeded(r.paired, r.Alpha)+4)
}

// alternate has one or two sides take samples, in an order that turns each
// round. It returns nil if one of them fails.
func (r *runner) alternate(sides []*slot, take func(side int) (measure.Sample, error)) [][]measure.Sample {
	samples := make([][]measure.Sample, len(sides))
	for round := range r.rounds(sides) {
		for place := range sides {
			i := (round + place) % len(sides)
			sample, err := take(i)
			if r.fail(sides[i], err) {
				return nil
			}
			samples[i] = append(samples[i], sample)
		}
	}
	return samples
}

func (t *timer) warm(sides []*slot) {
	samples := t.sample(sides)
	if samples == nil {
		if len(sides) == 2 && sides[0].live() && !sides[1].live() {
			t.warm(sides[:1])
		}
		return
	}
	// Both sides lose the same amount, or its noise would count as a change.
	empty, err := t.empty(sides[0])
	if t.fail(sides[0], err) {
		return
	}
	for i, s := range sides {
		s.record(samples[i], empty)
		if s.out.Pairs = nil; len(sides) == 2 {
			s.out.Pairs = [][]float64{s.out.Samples}
		}
	}
}

func (t *timer) sample(sides []*slot) [][]measure.Sample {
	sessions, paces := make([]*measure.Session, len(sides)), make([]measure.Pace, len(sides))
	for i, s := range sides {
		var err error
		if sessions[i], err = t.pool.session(s); t.fail(s, err) {
			return nil
		}
		if callsErr := s.Backend.CallsErr(t.ctx); callsErr != nil && len(sides) == 1 {
			samples, err := sessions[i].OwnLoop("time "+sessions[i].Index(s.Case), t.Target, t.Repeats)
			if t.fail(s, err) {
				return nil
			}
			return [][]measure.Sample{samples}
		}
		if paces[i], err = sessions[i].Calibrate(s.Case, t.Target); t.fail(s, err) {
			return nil
		}
	}
	if len(sides) == 2 && min(paces[0].K, paces[1].K) > 0 {
		k := min(paces[0].K, paces[1].K)
		paces[0].K, paces[1].K = k, k
	}
	return t.alternate(sides, func(i int) (measure.Sample, error) { return sessions[i].Sample(sides[i].Case, paces[i]) })
}

// empty returns the time of an empty call, or nil if none is to be subtracted.
func (t *timer) empty(s *slot) (*float64, error) {
	key := emptyKey{s.Backend, s.arity}
	samples, known := t.empties[key]
	if !known {
		session, err := t.pool.session(s)
		if err == nil {
			samples, err = session.Empty(s.arity, t.Target, t.Repeats)
		}
		if err != nil {
			return nil, err
		}
		t.empties[key] = samples
	}
	if len(samples) == 0 {
		return nil, nil
	}
	return new(stats.Median(samples)), nil
}

func nanos(samples []measure.Sample) []float64 {
	times := make([]float64, len(samples))
	for i, sample := range samples {
		times[i] = sample.Nanos
	}
	return times
}

func less(times []float64, empty *float64) []float64 {
	if empty != nil {
		for i := range times {
			times[i] = max(0, times[i]-*empty)
		}
	}
	return times
}

func (s *slot) record(samples []measure.Sample, empty *float64) {
	last, times := samples[len(samples)-1], nanos(samples)
	s.out.K, s.out.Bytes, s.out.Allocs = last.K, last.Bytes, last.Allocs
	s.out.Empty, s.out.NearEmpty = empty, empty != nil && stats.Median(times) < nearEmpty**empty
	s.out.Samples = less(times, empty)
}

// cold times one call in each of several fresh processes.
func (r *runner) cold(sides []*slot) {
	samples := r.alternate(sides, func(i int) (measure.Sample, error) {
		s := sides[i]
		if err := s.Backend.CallsErr(r.ctx); err != nil {
			return measure.Sample{}, fmt.Errorf("--once needs the calls command: %w", err)
		}
		p := newPool(r.ctx, []row{{&slot{Target: s.Target}}}, r.CPU)
		defer p.close()
		session, err := p.session(s)
		if err != nil {
			return measure.Sample{}, err
		}
		return session.Sample(s.Case, measure.Pace{K: 1})
	})
	if samples == nil && len(sides) == 2 && sides[0].live() && !sides[1].live() {
		r.cold(sides[:1])
	}
	for i := range samples {
		out := &sides[i].out
		sides[i].record(samples[i], nil)
		out.Once = true
		if len(sides) == 2 {
			for _, sample := range out.Samples {
				out.Pairs = append(out.Pairs, []float64{sample})
			}
		}
	}
}

// confirm times in fresh pairs each case that seems faster or slower than its
// baseline. Two processes of one program can differ by several percent for as
// long as they live, and no number of rounds between them would show that.
func (r *runner) confirm(rows []row) {
	if r.paired == 0 || r.ctx.Err() != nil {
		return
	}
	moved := map[[2]string]bool{}
	for _, c := range store.CompareSides(&store.Run{Cases: cases(rows)}, r.Options.Options).Comparisons {
		if c.Time != nil && (c.Time.Verdict == store.Faster || c.Time.Verdict == store.Slower) {
			moved[[2]string{c.Backend, c.Key}] = true
		}
	}
	r.Log.Begin("confirming changes", len(moved))
	// The correction asks more of each test in a long run.
	plan := measure.Plan{Pairs: measure.DefaultPairs - 1 + bits.Len(uint(r.paired)), CPU: r.CPU}
	for _, s := range slices.Concat(rows...) {
		if !moved[[2]string{s.out.Backend, s.out.Key()}] {
			continue
		}
		timings, err := measure.Clock(r.ctx, plan, s.Target, s.baseline.Target)
		if r.fail(s, err) {
			continue
		}
		for i, side := range []*slot{s, s.baseline} {
			side.out.Pairs = timings[i].Pairs
			for _, times := range side.out.Pairs {
				less(times, side.out.Empty)
			}
		}
		r.Log.Step()
	}
}

// onAllCPUs times the batch cases again, in workers that are not pinned.
func (r *runner) onAllCPUs(rows []row) {
	var batches []row
	pinned := map[*slot]*slot{}
	for _, all := range rows {
		var batch row
		for _, s := range all {
			if area, _, _ := s.Parts(); s.live() && (area == "batch" || s.Row != nil && s.Row.Family == "batch") {
				free := &slot{Target: s.Target, arity: s.arity}
				batch, pinned[free] = append(batch, free), s
			}
		}
		if batch != nil {
			batches = append(batches, batch)
		}
	}
	if len(batches) == 0 || len(proc.AllowedCPUs()) < 2 {
		return
	}
	r.Log.Begin("timing batches on all CPUs", len(batches))
	t := r.newTimer(batches)
	defer t.pool.close()
	t.rotate(batches, 0)
	for free, s := range pinned {
		if s.out.AllCPUs = free.out.Samples; free.out.Error != "" {
			s.out.Error = "on all CPUs: " + free.out.Error
		}
	}
}
