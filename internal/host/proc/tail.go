package proc

import (
	"strings"
	"sync"
)

// A Tail keeps the end of what is written to it, for error messages. It is
// safe for concurrent use, and its zero value is ready.
type Tail struct {
	mu  sync.Mutex
	buf []byte
}

const tailBytes = 16 << 10

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buf = append(t.buf, p[max(0, len(p)-tailBytes):]...)
	if len(t.buf) > 2*tailBytes {
		t.buf = append(t.buf[:0], t.buf[len(t.buf)-tailBytes:]...)
	}
	return len(p), nil
}

// Reset forgets what was written.
func (t *Tail) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.buf = t.buf[:0]
}

// Lines returns up to n last lines that are not blank, each cut to a readable
// length and indented.
func (t *Tail) Lines(n int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.Lines(string(t.buf)) {
		if line = strings.TrimRight(line, " \t\r\n"); line == "" {
			continue
		}
		if len(line) > 300 {
			line = line[:300] + "…"
		}
		lines = append(lines, "  "+strings.ToValidUTF8(line, "?"))
	}
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
