package count

import (
	"context"
	"sync"
	"time"
)

// A role is the part that one process plays among the repeats of a case.
type role int

const (
	// The leader takes the first reading, and inspects the case.
	leader role = iota
	// A follower repeats the reading in a later second of the day. Otherwise an
	// input that is seeded with the time would give two equal counts by luck.
	follower
)

// A turn is what a process is to do with the case at hand, besides reading it.
type turn struct {
	inspects bool
	look     Look
	read     func() // says that the reading is over
}

// turn returns a process's turn at a request. It waits here for its second, if it repeats another reading.
func (t *tally) turn(ctx context.Context, i int, role role) turn {
	if role == follower {
		t.firstRead[i].awaitNextSecond(ctx)
		return turn{read: func() {}}
	}
	if peer, waits := t.awaits[i]; waits {
		t.firstRead[peer].awaitNextSecond(ctx)
	}
	look := t.requests[i].Look
	return turn{inspects: !t.opts.Once || look != Look{}, look: look, read: t.firstRead[i].mark}
}

// A moment is a time that others can wait for.
type moment struct {
	once   sync.Once
	marked chan struct{}
	at     time.Time
}

func newMoment() *moment { return &moment{marked: make(chan struct{})} }

// mark sets the moment, the first time that it is called.
func (m *moment) mark() {
	m.once.Do(func() {
		m.at = time.Now()
		close(m.marked)
	})
}

// awaitNextSecond returns once the second of the moment is over, or ctx has ended.
func (m *moment) awaitNextSecond(ctx context.Context) {
	select {
	case <-m.marked:
	case <-ctx.Done():
		return
	}
	// The clock that time() reads lags by up to one tick of the kernel.
	const tick = 10 * time.Millisecond
	select {
	case <-time.After(time.Until(m.at.Truncate(time.Second).Add(time.Second + tick))):
	case <-ctx.Done():
	}
}
