package sampling

import (
	"bufio"
	"fmt"
	"io"
	"path"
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

// A frameForm is where perf script prints a frame's offset in its file.
type frameForm int

const (
	offsetFirst       frameForm = iota // "offset (object)", up to perf 6.3
	offsetAfterObject                  // "address (object+0xoffset)", with the field dsoff of 6.4
)

// parse reads what perf script prints: for each sample a line "pid/tid period
// event:", then a line for each frame, after a tab. Mappings and losses have lines of their own.
func parse(text io.Reader, o Options, form frameForm) (*Recording, error) {
	r := &Recording{Event: o.Event}
	index, processes, mapped := map[string]int{}, map[string]bool{}, mappings{}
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
		if frame, ok := parseFrame(line, form); ok && sample != nil {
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
		} else if object, m, ok := parseMapping(line); ok {
			mapped.add(object, m)
		} else if m := lostLine.FindStringSubmatch(line); m != nil {
			lost, _ := strconv.ParseInt(m[1], 10, 64)
			r.Lost += lost
		} else if strings.TrimSpace(line) != "" && !strings.Contains(line, "PERF_RECORD_") {
			return nil, fmt.Errorf("%w: it printed a line of an unknown form: %.200q", errMisread, line)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	finish()
	r.Processes = len(processes)
	for _, stack := range r.Stacks {
		for i, frame := range stack.Frames {
			if err := mapped.check(frame); err != nil {
				return nil, err
			}
			// perf's unwinder has stepped back into the call; a frame pointer gives the instruction after it.
			if o.FramePointers && i > 0 {
				stack.Frames[i].Offset--
			}
		}
	}
	return r, nil
}

func parseFrame(line string, form frameForm) (Frame, bool) {
	number, object, _ := strings.Cut(strings.TrimSpace(line), " (")
	object, closed := strings.CutSuffix(object, ")")
	// Code that is in no file has only its address.
	if i := strings.LastIndex(object, "+0x"); i >= 0 && form == offsetAfterObject {
		object, number = object[:i], object[i+len("+0x"):]
	}
	// With an offset, perf names its own temporary copy of the kernel's shared object.
	if strings.HasPrefix(path.Base(object), "perf-vdso") {
		object = "[vdso]"
	}
	offset, err := strconv.ParseUint(number, 16, 64)
	return Frame{object, offset}, strings.HasPrefix(line, "\t") && err == nil && closed
}
