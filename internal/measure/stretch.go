package measure

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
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

var errFlood = errors.New("too many dumps")

func (c *counter) subtractionArgs(scratch string) []string {
	args := []string{"--vgdb=yes", "--vgdb-prefix=" + filepath.Join(scratch, "vgdb")}
	if c.lateStart() {
		args = append(args, "--instr-atstart=no")
	}
	triggers := slices.Concat(clockFunctions, writeFunctions)
	if c.backend.cut != "" {
		triggers = []string{c.backend.cut}
	}
	if !c.noTriggers {
		for _, name := range triggers {
			args = append(args, "--dump-before="+name)
		}
	}
	return args
}

// lateStart reports whether start-up is long enough to be worth running uninstrumented.
func (c *counter) lateStart() bool { return c.backend.Interpreted && c.backend.fork }

func (c *counter) startSubtracted() error {
	if c.backend.Version == nil {
		return nil
	}
	// This parts start-up, which may read the clock, from the first case.
	if err := c.session.Ask("version", "", nil); err != nil {
		return err
	}
	c.dumps.clear()
	if c.lateStart() {
		return c.vgdb("instrumentation", "on")
	}
	return nil
}

// vgdb sends Callgrind a command from outside, once the worker is waiting for its next.
func (c *counter) vgdb(command ...string) error {
	for deadline := time.Now().Add(2 * time.Second); !proc.Reading(c.dumps.pid) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	program := filepath.Join(filepath.Dir(c.tool.Path), "vgdb")
	if _, err := os.Stat(program); err != nil {
		program = "vgdb"
	}
	args := []string{"--vgdb-prefix=" + filepath.Join(c.session.scratch, "vgdb"), "--pid=" + strconv.Itoa(c.dumps.pid), "--max-invoke-ms=10", "--cmd-time-out=60"}
	var output proc.Tail
	cmd := exec.Command(program, append(args, command...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := proc.Run(c.ctx, cmd); err != nil {
		return fmt.Errorf("worker %q can only be counted through vgdb, which failed: %w\n%s\nAllow ptrace, or build the worker with the C or Rust kit", c.backend.Name, err, output.Lines(5))
	}
	return nil
}

// A stretch is the dumps of one command.
type stretch struct {
	dumps   [][]byte
	inLoop  []bool // for each dump, whether it lies between the loop's clock readings
	clocked bool   // some do
	ended   bool   // the last dump reaches the answer
	regions int
	digits  int // of the time in the answer
}

// stretch sends a command for n calls, and collects its dumps.
func (c *counter) stretch(of suite.Case, n int, send func(suite.Case, int) (Answer, error)) (*stretch, error) {
	limit := floodLimit + 2*n
	answer, err := c.guarded(limit, func() (Answer, error) { return send(of, n) })
	if err != nil {
		c.dumps.clear()
		return nil, err
	}
	s := &stretch{regions: answer.Regions, digits: len(strconv.FormatFloat(answer.Elapsed, 'f', -1, 64))}
	// The limit holds for a command that ended between two looks too, so that timing decides nothing.
	if s.dumps, err = c.dumps.take(limit); err != nil {
		return nil, err
	}
	var readings []int
	for i, dump := range s.dumps {
		s.ended = strings.Contains(trigger(dump), "write")
		if !s.ended {
			readings = append(readings, i)
		}
	}
	if s.clocked = len(readings) >= 2; !s.clocked && !s.ended {
		if err := c.vgdb("dump"); err != nil {
			return nil, err
		}
		rest, err := c.dumps.take(limit)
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
			"Take that out of the call, or use the clock alone (attrib report)", c.backend.Name)
	case s.clocked:
		mark(readings[0], readings[len(readings)-1])
	}
	return s, nil
}

// guarded runs a command, and ends the worker if it makes more than limit dumps.
func (c *counter) guarded(limit int, command func() (Answer, error)) (Answer, error) {
	var flooded atomic.Bool
	done, finished := make(chan struct{}), make(chan struct{})
	dumps, root := c.dumps, c.session.Pid()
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
	if close(done); !watch.Stop() {
		<-finished
	}
	if flooded.Load() {
		return answer, errFlood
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
