package clock

import (
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

// A Glance is a rough time of one call, in ns, between two bounds. It is no
// measure of speed, and only serves to notice a count that cannot explain it.
type Glance struct {
	// One is by the worker's clock, which leaves out the protocol. The other is by
	// attrib's, which a worker cannot get wrong.
	Least, Most float64
	// K is how many calls made a sample.
	K int
}

const glanceTarget = 200 * time.Microsecond

// GlanceAt times a short sample of a case, after so many calls. It looks more carefully unless the first is enough.
func GlanceAt(s *backend.Session, c suite.Case, warmUp int, enough func(Glance) bool) (Glance, error) {
	if !s.Backend().Loop.Prepares {
		if _, err := s.Calls(c, warmUp); err != nil {
			return Glance{}, err
		}
	}
	pace, sample, err := calibrate(s, c, glanceTarget, false)
	g := Glance{Least: sample.Nanos, Most: float64(pace.Wall) / float64(max(1, sample.K)), K: pace.K}
	if err != nil || enough(g.ordered()) {
		return g.ordered(), err
	}
	// The sample may have been long enough only because it was interrupted.
	if pace.Wall < 300*time.Millisecond {
		pace, err = Calibrate(s, c, glanceTarget)
	}
	// Other work on the machine only adds time, so the quickest sample is the truest.
	for try := 0; err == nil && (try == 0 || try == 1 && pace.Wall < 100*time.Millisecond); try++ {
		start := time.Now()
		sample, err = Take(s, c, pace)
		g.Least, g.K = min(g.Least, sample.Nanos), pace.K
		g.Most = min(g.Most, float64(time.Since(start))/float64(max(1, sample.K)))
	}
	return g.ordered(), err
}

func (g Glance) ordered() Glance {
	g.Least, g.Most = min(g.Least, g.Most), max(g.Least, g.Most)
	return g
}
