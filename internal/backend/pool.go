package backend

import (
	"context"

	"github.com/attrib/attrib/internal/suite"
)

// A Pool keeps one process for each backend, from its first case to its last.
// They cannot all stay, since a project may have hundreds of workers.
type Pool struct {
	ctx      context.Context
	at       Placement
	cases    map[*Backend][]suite.Case
	left     map[*Backend]int
	sessions map[*Backend]*Session
}

// NewPool returns a pool that serves the targets.
func NewPool(ctx context.Context, targets []Target, at Placement) *Pool {
	p := &Pool{ctx: ctx, at: at, cases: map[*Backend][]suite.Case{}, left: map[*Backend]int{}, sessions: map[*Backend]*Session{}}
	for _, t := range targets {
		p.cases[t.Backend] = append(p.cases[t.Backend], t.Case)
		p.left[t.Backend]++
	}
	return p
}

// Session returns the process of a backend, and starts it if need be.
func (p *Pool) Session(b *Backend) (*Session, error) {
	if p.sessions[b] == nil {
		session, err := b.Start(p.ctx, p.cases[b], p.at)
		if err != nil {
			return nil, err
		}
		p.sessions[b] = session
	}
	return p.sessions[b], nil
}

// Done says that the targets are finished, and ends the processes that have no others.
func (p *Pool) Done(targets ...Target) {
	for _, t := range targets {
		p.left[t.Backend]--
		if session := p.sessions[t.Backend]; session != nil && p.left[t.Backend] == 0 {
			session.Close()
			delete(p.sessions, t.Backend)
		}
	}
}

// Close ends all processes.
func (p *Pool) Close() {
	for _, session := range p.sessions {
		session.Close()
	}
}
