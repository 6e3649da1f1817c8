package count

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A worker without marks still shows where its loop is: it reads the clock
// before and after, and then writes its answer. Callgrind dumps on entering each.
var (
	clockFunctions = []string{"clock_gettime*", "gettimeofday*", "time.Now", "time.Since"}
	writeFunctions = []string{"write", "writev", "syscall.write"}
)

// floodLimit is the dumps of one command, beyond two for each call, at which
// the measured code itself must be reading the clock or writing.
const floodLimit = 1000

// setUpReadings is how often a set-up may read the clock before that could be the calls' doing.
const setUpReadings = 8

// errFlood has the case counted again without the triggers.
func errFlood() error {
	return &retryError{reason: "too many dumps", with: &Subtraction{noTriggers: true}}
}

// A stretch is the dumps of one command.
type stretch struct {
	calls   int
	dumps   [][]byte
	inLoop  []bool // for each dump, whether it lies between the loop's clock readings
	clocked bool   // some do
	ended   bool   // the last dump reaches the answer
	regions int
	digits  int // of the time in the answer
}

// stretch sends a command for n calls, and collects its dumps.
func (p *Process) stretch(of suite.Case, n int, send func(suite.Case, int) (backend.Answer, error)) (*stretch, error) {
	limit := floodLimit + 2*n
	answer, err := p.guarded(limit, func() (backend.Answer, error) { return send(of, n) })
	if err != nil {
		p.dumps.clear()
		return nil, err
	}
	s := &stretch{calls: n, regions: answer.Regions, digits: len(strconv.FormatFloat(answer.Elapsed, 'f', -1, 64))}
	// The limit holds for a command that ended between two looks too, so that timing decides nothing.
	s.dumps, err = p.dumps.take(limit)
	if err != nil {
		return nil, err
	}
	var readings []int
	for i, dump := range s.dumps {
		s.ended = strings.Contains(trigger(dump), "write")
		if !s.ended {
			readings = append(readings, i)
		}
	}
	s.clocked = len(readings) >= 2
	if !s.clocked && !s.ended {
		if err := p.vgdb("dump"); err != nil {
			return nil, err
		}
		rest, err := p.dumps.take(limit)
		if err != nil {
			return nil, err
		}
		s.dumps, s.ended = append(s.dumps, rest...), true
	}

	// A dump holds what came before its trigger.
	s.inLoop = make([]bool, len(s.dumps))
	mark := func(from, to int) {
		for i := from + 1; i <= to; i++ {
			s.inLoop[i] = true
		}
	}
	switch {
	case answer.Regions > 0 && len(readings) >= 2*answer.Regions && len(readings) < 2*answer.Regions+max(n, setUpReadings):
		// Each call lies between a pair of its own, and the resets between the pairs.
		for own := readings[len(readings)-2*answer.Regions:]; len(own) > 0; own = own[2:] {
			mark(own[0], own[1])
		}
	case answer.Regions > 0 && n > 1:
		return nil, fmt.Errorf("worker %q cannot keep the reset out of the count, since the case itself reads the clock or writes too often.\n"+
			"Take that out of the call, or use the clock alone (attrib report)", p.Backend.Name)
	case s.clocked:
		mark(readings[0], readings[len(readings)-1])
	}
	return s, nil
}

// guarded runs a command, and ends the worker if it makes more than limit dumps.
func (p *Process) guarded(limit int, command func() (backend.Answer, error)) (backend.Answer, error) {
	var flooded atomic.Bool
	done, finished := make(chan struct{}), make(chan struct{})
	dumps, root := p.dumps, p.Session.Pid()
	const interval = 200 * time.Millisecond
	// Most commands are over before the first look.
	watch := time.AfterFunc(interval, func() {
		defer close(finished)
		for len(dumps.list()) <= limit {
			select {
			case <-done:
				return
			case <-time.After(interval):
			}
		}
		flooded.Store(true)
		if p, err := os.FindProcess(root); err == nil {
			_ = p.Kill()
		}
	})
	answer, err := command()
	close(done)
	if !watch.Stop() {
		<-finished
	}
	if flooded.Load() {
		return answer, errFlood()
	}
	return answer, err
}

func (s *stretch) read(want func(i int) bool) (*calltree.Tree, error) {
	var dumps [][]byte
	for i, dump := range s.dumps {
		if want(i) {
			dumps = append(dumps, dump)
		}
	}
	return sum(dumps)
}

// timed returns the cost between the loop's clock readings.
func (s *stretch) timed() (*calltree.Tree, error) {
	return s.read(func(i int) bool { return s.inLoop[i] })
}

// whole returns the cost from one answer to the next.
func (s *stretch) whole() (*calltree.Tree, error) { return s.read(func(int) bool { return true }) }

// instructions returns the total of timed or, without clock readings, of whole.
func (s *stretch) instructions() (total int64) {
	for i, dump := range s.dumps {
		if s.inLoop[i] || !s.clocked {
			n, _ := statedTotal(dump)
			total += n
		}
	}
	return total
}
