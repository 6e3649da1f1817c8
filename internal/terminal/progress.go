package terminal

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/attrib/attrib/internal/format"

	"github.com/schollz/progressbar/v3"
)

// A Log writes warnings and, on a terminal, progress. It is safe for
// concurrent use.
type Log struct {
	mu   sync.Mutex
	w    io.Writer
	bar  *progressbar.ProgressBar
	said map[string]bool
}

// NewLog returns a Log that writes to w, which is standard error.
func NewLog(w io.Writer) *Log { return &Log{w: w, said: map[string]bool{}} }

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
	if !isTerminal(l.w) {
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

// Step records that one step is done.
func (l *Log) Step() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bar != nil {
		_ = l.bar.Add(1)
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
}
