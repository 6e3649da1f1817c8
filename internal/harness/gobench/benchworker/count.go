//go:build linux && go1.21

package benchworker

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

// Callgrind's client requests.
const (
	dumpStats            = 'C'<<24 | 'T'<<16
	zeroStats            = dumpStats + 1
	toggleCollect        = dumpStats + 2
	startInstrumentation = dumpStats + 4
	stopInstrumentation  = dumpStats + 5
)

// requestCode is a Go function, as machine code, that makes the client request
// its argument points to. The assembler takes no package that exists only in
// an overlay.
var requestCode = map[string]string{
	// rol rdi by 3, 13, 61, 51; xchg rbx, rbx; ret
	"amd64": "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33\x48\x87\xdb\xc3",
	// mov x4, x0; ror x12 by 3, 13, 51, 61; orr x10, x10, x10; ret
	"arm64": "\xe4\x03\x00\xaa\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93\x8c\xf5\xcc\x93\x4a\x01\x0a\xaa\xc0\x03\x5f\xd6",
}[runtime.GOARCH]

var (
	canMark      = requestCode != ""
	marking      = canMark && os.Getenv("ATTRIB_MARK") == "1"
	instrumented bool
	sendRequest  func(*[6]uintptr)
	requestBlock [6]uintptr
)

func prepareMarks() error {
	if !marking {
		return nil
	}
	page, err := syscall.Mmap(-1, 0, len(requestCode), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return err
	}
	copy(page, requestCode)
	// A func value points to a word that points to the code.
	entry := &page[0]
	*(***byte)(unsafe.Pointer(&sendRequest)) = &entry
	runtimeRequest = sendRequest
	return syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_EXEC)
}

func request(code uintptr) {
	requestBlock[0] = code
	sendRequest(&requestBlock)
}

func instrument() {
	if marking && !instrumented {
		instrumented = true
		request(startInstrumentation)
		if unmuted != nil {
			unmuted()
		}
	}
}

// stopInstrumenting lets code that is not counted run some ten times faster.
func stopInstrumenting() {
	if instrumented && hooked {
		instrumented = false
		request(stopInstrumentation)
	}
}

// settle is defined by the runtime that attrib builds for counting.
//
//go:linkname settle runtime.attribSettle
var settle func(step int)

func settleAt(step int) {
	if settle != nil {
		settle(step)
	}
}

func settleForSetUp(step int) {
	if settle != nil {
		settle(step)
		fixMapSeeds()
	}
}

// fixMapSeeds, from the same runtime, makes the seeds of new maps independent of
// how many came before them, until the next settle.
//
//go:linkname fixMapSeeds runtime.attribFixMapSeeds
var fixMapSeeds func()

// spun, from there too, reports whether a goroutine that never rests has had a
// turn since the last settle.
//
//go:linkname spun runtime.attribSpun
var spun func() bool

// While paused is set, that runtime uses runtimeRequest to keep other goroutines
// out of the count. It learns from unmuted that Callgrind has forgotten that.
var (
	//go:linkname paused runtime.attribPaused
	paused bool
	//go:linkname runtimeRequest runtime.attribRequest
	runtimeRequest func(*[6]uintptr)
	//go:linkname unmuted runtime.attribUnmuted
	unmuted func()
)

var errSpins = errors.New("another goroutine spins during the calls, and runs until the clock preempts it, so a count would measure only the clock.\n" +
	"Let that goroutine block when it has no work, or time the case with `attrib report`")

// hooked is set when package testing calls takeOver, pause and resume.
var hooked bool

// A counter marks the timed parts of one benchmark.
type counter struct {
	*server
	n          int   // the calls of a command that has no answer yet, or 0
	err        error // why that command has no count
	b          *testing.B
	thread     int
	collecting bool
	starts     int // how often the timer was started since it was last reset
	phase      int // how many parts of this run have begun, set-up included
	phases     int // how many the last run had
}

var counting *counter

func (s *server) count(n int) error {
	settleAt(0)
	if !hooked {
		instrument()
		// This takes in set-up and a first run with b.N = 1, which attrib's
		// subtraction removes as far as they are constant.
		request(zeroStats)
		return s.measure(n, func(r report) {
			request(dumpStats)
			s.answer(`{"elapsed":%.0f}`, r["ns/op"]*float64(n))
		})
	}
	c := &counter{server: s, n: n}
	counting = c
	output, err := s.runCurrent(1, false)
	counting = nil
	if c.err != nil {
		return c.err
	}
	if err != nil || c.n == 0 {
		return err
	}
	return s.explain(output, c.n)
}

// takeOver serves commands from within the current case for as long as they
// ask for more of it, so that its parents' set-up runs once.
func takeOver(b *testing.B, run func(n int)) bool {
	c := counting
	if c == nil || c.b != nil || b.Name() != c.current {
		return false
	}
	// Collection is toggled for a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// This also puts the new stack above the thread's own. A switch to a higher
	// address would look to Callgrind like a return from every caller.
	settleAt(0)
	growStack(1)
	instrument()
	c.b, c.thread = b, syscall.Gettid()
	request(toggleCollect)
	paused = true
	defer func() {
		paused, c.thread = false, 0
		if !c.collecting {
			request(toggleCollect)
		}
	}()
	for {
		c.phase, c.phases = 0, c.phase
		start := time.Now()
		run(c.n)
		if b.Failed() {
			return true
		}
		if spun != nil && spun() {
			c.err = errSpins
			return true
		}
		request(dumpStats)
		c.n = 0
		c.answerCount(time.Since(start))
		c.unread = c.next()
		if len(c.unread) != 2 || c.unread[0] != "more" {
			return true
		}
		n, err := strconv.Atoi(c.unread[1])
		if err != nil || n < 1 {
			return true
		}
		c.n, c.unread = n, nil
	}
}

// answerCount has one length whatever the time, so that it leaves the same heap.
func (c *counter) answerCount(elapsed time.Duration) {
	digits := strconv.AppendInt(make([]byte, 0, 20), int64(elapsed), 10)
	line := []byte(`{"elapsed":` + strings.Repeat(" ", 20) + "}\n")
	copy(line[len(`{"elapsed":`):], digits)
	_, _ = c.answers.Write(line)
}

// counterOf returns the counter of b, if this thread is the one that it marks.
func counterOf(b *testing.B) *counter {
	if c := counting; c != nil && c.b == b && c.thread == syscall.Gettid() {
		return c
	}
	return nil
}

func pause(b *testing.B) {
	if c := counterOf(b); c != nil && c.collecting {
		request(toggleCollect)
		c.collecting, paused = false, true
	}
}

func resume(b *testing.B, on, reset bool) {
	c := counterOf(b)
	if c == nil {
		return
	}
	if reset {
		c.starts = 0
	}
	if on {
		c.starts++
	}
	// Set-up ends at ResetTimer, or at the benchmark's own first StartTimer.
	if reset || on && c.starts == 2 {
		// Whatever came before it, the last phase gets the same random numbers,
		// and others than its set-up had. A run of n calls is then the first
		// half of one of 2n.
		if c.phase++; c.phase == c.phases {
			settleAt(1)
		} else {
			settleForSetUp(1 + c.phase)
		}
	}
	if reset {
		request(zeroStats)
	}
	if on {
		c.collecting, paused = true, false
		request(toggleCollect)
	}
}

// growStack makes room beforehand, because Callgrind loses the callers when a
// stack moves.
//
//go:noinline
func growStack(depth int) byte {
	var frame [64 << 10]byte
	if depth < 16 {
		frame[depth] = growStack(depth + 1)
	}
	return frame[depth/2]
}

// Hook hands over the functions that attrib's copy of package testing calls.
func Hook() (func(*testing.B, func(int)) bool, func(*testing.B), func(*testing.B, bool, bool)) {
	hooked = true
	return takeOver, pause, resume
}
