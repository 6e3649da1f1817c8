package sampling

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A Recording is the samples of one run of perf record.
type Recording struct {
	Event     string // what perf really sampled: cycles or cpu-clock
	Stacks    []Stack
	Lost      int64 // samples that the kernel dropped, because perf fell behind
	Processes int
}

// A Stack is all the samples of one thread with the same frames.
type Stack struct {
	Frames  []Frame // leaf first; empty if perf could not unwind
	Thread  int
	Samples int64
	Weight  int64 // cycles or nanoseconds
}

// A Frame is an instruction: the one that ran, or a call.
type Frame struct {
	Object string
	Offset uint64 // in the object's file
}

// Samples returns how many samples the recording has.
func (r *Recording) Samples() (n int64) {
	for _, s := range r.Stacks {
		n += s.Samples
	}
	return n
}

// Weight returns the cycles or nanoseconds that the samples stand for.
func (r *Recording) Weight() (weight int64) {
	for _, s := range r.Stacks {
		weight += s.Weight
	}
	return weight
}

var (
	sampleLine = regexp.MustCompile(`^ *(-?\d{1,10})/(-?\d{1,10}) +(\d{1,15}) +(\S+):`)
	lostLine   = regexp.MustCompile(`PERF_RECORD_LOST lost (\d{1,15})`)
)

// parse reads what perf script prints: for each sample a line "pid/tid period
// event:", then a line "offset (object)" for each frame, after a tab.
func parse(text io.Reader, o Options) (*Recording, error) {
	r := &Recording{Event: o.Event}
	index, processes := map[string]int{}, map[string]bool{}
	var sample *Stack
	var key []byte
	finish := func() {
		if sample == nil {
			return
		}
		i, seen := index[string(key)]
		if !seen {
			i, index[string(key)] = len(r.Stacks), len(r.Stacks)
			r.Stacks = append(r.Stacks, Stack{Frames: sample.Frames, Thread: sample.Thread})
		}
		r.Stacks[i].Samples++
		r.Stacks[i].Weight += sample.Weight
		sample = nil
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		line := lines.Text()
		if frame, ok := parseFrame(line); ok && sample != nil {
			// perf's unwinder has stepped back into the call; a frame pointer gives the instruction after it.
			if o.FramePointers && len(sample.Frames) > 0 {
				frame.Offset--
			}
			sample.Frames, key = append(sample.Frames, frame), append(key, line...)
			continue
		}
		finish()
		if m := sampleLine.FindStringSubmatch(line); m != nil {
			sample, key, processes[m[1]] = &Stack{}, append(key[:0], m[2]...), true
			sample.Thread, _ = strconv.Atoi(m[2])
			sample.Weight, _ = strconv.ParseInt(m[3], 10, 64)
			// Where cycles can be counted but not sampled, perf takes a clock without saying so.
			if strings.Contains(m[4], "-clock") {
				r.Event = "cpu-clock"
			}
		} else if m := lostLine.FindStringSubmatch(line); m != nil {
			lost, _ := strconv.ParseInt(m[1], 10, 64)
			r.Lost += lost
		} else if strings.TrimSpace(line) != "" && !strings.Contains(line, "PERF_RECORD_") {
			return nil, fmt.Errorf("perf script printed a line of an unknown form: %.200q", line)
		}
	}
	finish()
	r.Processes = len(processes)
	return r, lines.Err()
}

func parseFrame(line string) (Frame, bool) {
	number, object, _ := strings.Cut(strings.TrimSpace(line), " (")
	offset, err := strconv.ParseUint(number, 16, 64)
	object, closed := strings.CutSuffix(object, ")")
	return Frame{object, offset}, strings.HasPrefix(line, "\t") && err == nil && closed
}
