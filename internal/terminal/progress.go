package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/attrib/attrib/internal/format"

	"github.com/schollz/progressbar/v3"
)

// A Log writes warnings and progress. On a terminal progress is a bar, and in a
// file or a CI log it is a line now and then. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	w    io.Writer
	bar  *progressbar.ProgressBar
	said map[string]bool

	phase    *phase // nil on a terminal, and between phases
	started  time.Time
	nextLine time.Time
}

// A phase is some work whose progress is written in lines.
type phase struct {
	what        string
	done, steps int
	timer       *time.Timer
}

// lineInterval keeps short runs silent, and long ones from looking hung.
const lineInterval = 30 * time.Second

// NewLog returns a Log that writes to w, which is standard error.
func NewLog(w io.Writer) *Log {
	now := time.Now()
	return &Log{w: w, said: map[string]bool{}, started: now, nextLine: now.Add(lineInterval)}
}

// Note prints a message, once however often it is given.
func (l *Log) Note(text string, args ...any) {
	message := fmt.Sprintf(text, args...)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.said[message] {
		return
	}
	l.said[message] = true
	if l.bar != nil {
		_ = l.bar.Clear()
	}
	fmt.Fprintln(l.w, "attrib: "+format.Lines(message))
}

// Warn is Note for something that puts a result in doubt.
func (l *Log) Warn(text string, args ...any) { l.Note("warning: "+text, args...) }

// Begin shows that a phase of so many steps has started; 0 steps is unknown.
// It ends the phase before it.
func (l *Log) Begin(what string, steps int) {
	l.End()
	if os.Getenv("ATTRIB_PROGRESS") == "off" {
		return
	}
	if !isTerminal(l.w) {
		l.beginLines(what, steps)
		return
	}
	options := []progressbar.Option{
		progressbar.OptionSetWriter(l.w), progressbar.OptionSetDescription(format.Clip(what, 40)),
		progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetWidth(16), progressbar.OptionThrottle(100 * time.Millisecond),
		// A ticking spinner would take turns on the CPU with the code being timed.
		progressbar.OptionSetSpinnerChangeInterval(0),
	}
	if steps > 0 {
		options = append(options, progressbar.OptionShowCount())
	} else {
		steps = -1
		options = append(options, progressbar.OptionSetElapsedTime(false))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bar = progressbar.NewOptions(steps, options...)
}

// beginLines carries the time of the next line over from the last phase, since many short ones make a long run too.
func (l *Log) beginLines(what string, steps int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &phase{what: what, steps: steps}
	p.timer = time.AfterFunc(time.Until(l.nextLine), func() { l.writeLine(p) })
	l.phase = p
}

func (l *Log) writeLine(p *phase) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.phase != p {
		return
	}
	line := p.what
	if p.steps > 0 {
		line += fmt.Sprintf(", %d of %d done", min(p.done, p.steps), p.steps)
	} else if p.done > 0 {
		line += fmt.Sprintf(", %d done", p.done)
	}
	fmt.Fprintf(l.w, "attrib: after %v: %s\n", time.Since(l.started).Round(time.Second), format.Lines(line))
	l.nextLine = time.Now().Add(lineInterval)
	p.timer.Reset(lineInterval)
}

// Step records that one step is done.
func (l *Log) Step() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bar != nil {
		_ = l.bar.Add(1)
	}
	if l.phase != nil {
		l.phase.done++
	}
}

// End takes the progress line away. Call it before printing results.
func (l *Log) End() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bar != nil {
		_ = l.bar.Finish()
		l.bar = nil
	}
	if l.phase != nil {
		l.phase.timer.Stop()
		l.phase = nil
	}
}
