package clock

import (
	"math"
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
}

// GlanceAt times a few short samples of a case, after so many calls.
func GlanceAt(s *backend.Session, c suite.Case, warmUp int) (Glance, error) {
	if !s.Backend().Loop.Prepares {
		if _, err := s.Calls(c, warmUp); err != nil {
			return Glance{}, err
		}
	}
	pace, err := Calibrate(s, c, 200*time.Microsecond)
	g := Glance{Least: math.Inf(1), Most: float64(pace.Wall) / float64(max(1, pace.K))}
	// Other work on the machine only adds time, so the quickest sample is the truest.
	for try := 0; err == nil && (try == 0 || try == 1 && pace.Wall < 100*time.Millisecond); try++ {
		var sample Sample
		start := time.Now()
		sample, err = Take(s, c, pace)
		g.Least = min(g.Least, sample.Nanos)
		g.Most = min(g.Most, float64(time.Since(start))/float64(max(1, sample.K)))
	}
	g.Least, g.Most = min(g.Least, g.Most), max(g.Least, g.Most)
	return g, err
}
