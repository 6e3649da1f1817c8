package rotation

import (
	"context"

	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
)

// A pool keeps one process for each worker, from its first case to its last.
// A Go module can have a worker for each of hundreds of packages.
type pool struct {
	ctx      context.Context
	at       measure.Placement
	cases    map[*measure.Backend][]suite.Case
	left     map[*measure.Backend]int
	sessions map[*measure.Backend]*measure.Session
}

// newPool serves the rows on the given CPUs, or on all.
func newPool(ctx context.Context, rows []row, cpus ...int) *pool {
	p := &pool{
		ctx: ctx, at: measure.Placement{CPUs: cpus}, cases: map[*measure.Backend][]suite.Case{},
		left: map[*measure.Backend]int{}, sessions: map[*measure.Backend]*measure.Session{},
	}
	for _, row := range rows {
		for _, s := range row.withBaselines() {
			p.cases[s.Backend] = append(p.cases[s.Backend], s.Case)
			p.left[s.Backend]++
		}
	}
	return p
}

func (p *pool) session(s *slot) (*measure.Session, error) {
	if p.sessions[s.Backend] == nil {
		session, err := s.Backend.Start(p.ctx, p.cases[s.Backend], p.at)
		if err != nil {
			return nil, err
		}
		p.sessions[s.Backend] = session
	}
	return p.sessions[s.Backend], nil
}

// done ends the workers whose last case is in this row.
func (p *pool) done(row row) {
	for _, s := range row.withBaselines() {
		if p.left[s.Backend]--; p.left[s.Backend] == 0 && p.sessions[s.Backend] != nil {
			p.sessions[s.Backend].Close()
			delete(p.sessions, s.Backend)
		}
	}
}

func (p *pool) close() {
	for _, session := range p.sessions {
		session.Close()
	}
}
