// Package remember keeps exact counts in the cache, and gives them back in place of new ones.
//
// An exact count is a function of things that are known beforehand, and of the files that
// its processes read. The first make its key (key.go): attrib, Valgrind, the machine, the
// program, its launch, the options, and the requests that share its processes. The files
// are observed while it is counted, and stored with it (record.go). A later run takes a
// record only if its own program would find each of those files as it was.
package remember

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/engine/count"
)

// Counts is an engine that counts only what it does not remember.
type Counts struct {
	count.Engine
	// Fresh has everything counted again, and the new counts remembered.
	Fresh bool
}

// A batch is the requests whose counts may depend on each other, so that they are remembered together.
type batch struct {
	indices  []int
	program  *build.Program
	key      string // "" if it cannot be remembered
	recalled bool
}

// Count returns what the engine would.
func (e Counts) Count(ctx context.Context, requests []count.Request, opts count.Options) []count.Count {
	opts.Observed = true
	counts := make([]count.Count, len(requests))
	var first, twins []*batch
	for _, b := range e.batches(requests, opts) {
		twin := func(other *batch) bool { return b.key == other.key && build.Identical(b.program, other.program) }
		if !e.Fresh && b.key != "" && slices.ContainsFunc(first, twin) {
			twins = append(twins, b)
		} else {
			first = append(first, b)
		}
	}
	// A side that seems identical to another waits for that one's counts, which will probably serve it too.
	e.fill(ctx, counts, first, requests, opts)
	e.fill(ctx, counts, twins, requests, opts)
	return counts
}

func (e Counts) batches(requests []count.Request, opts count.Options) (batches []*batch) {
	for _, indices := range count.Companions(requests, opts) {
		program := requests[indices[0]].Target.Backend.Program
		program.Watch()
		batches = append(batches, &batch{indices: indices, program: program, key: e.key(pick(requests, indices), opts)})
	}
	return batches
}

// fill enters the counts of some batches, remembered or new.
func (e Counts) fill(ctx context.Context, counts []count.Count, batches []*batch, requests []count.Request, opts count.Options) {
	var lacking []int
	for _, b := range batches {
		known := e.recall(b)
		for place, i := range b.indices {
			c, remembered := known[place]
			if !remembered {
				lacking = append(lacking, i)
				continue
			}
			counts[i] = c
			if opts.Done != nil {
				opts.Done()
			}
		}
	}
	if len(lacking) == 0 {
		return
	}
	slices.Sort(lacking)
	start := time.Now()
	for j, c := range e.Engine.Count(ctx, withKnown(pick(requests, lacking), requests, counts), opts) {
		counts[lacking[j]] = c
	}
	if ctx.Err() == nil {
		keep(batches, requests, counts, start)
	}
}

// withKnown tells each of the lacking requests of an exact count that its case has on another side.
func withKnown(lacking, requests []count.Request, counts []count.Count) []count.Request {
	known := map[backend.Name]*count.Count{}
	for i, c := range counts {
		if c.Remembered && c.Exact {
			known[requests[i].Target.Name()] = &c
		}
	}
	for i, request := range lacking {
		lacking[i].Known = cmp.Or(request.Known, known[request.Target.Name()])
	}
	return lacking
}

// recall returns what is remembered of a batch, by place in it.
func (e Counts) recall(b *batch) (known map[int]count.Count) {
	if e.Fresh || b.key == "" {
		return nil
	}
	b.recalled = cache.Recall(b.key, func(data []byte) (ok bool) {
		known, ok = decode(data, b.program)
		return ok
	})
	return known
}

// keep stores the exact counts of the batches that had no record. A record is never
// added to, since a count that once varied could only seem exact by luck.
func keep(batches []*batch, requests []count.Request, counts []count.Count, start time.Time) {
	reads := map[*build.Program][]build.Read{}
	for _, b := range batches {
		if b.key == "" || b.recalled {
			continue
		}
		exact, whole := map[int]count.Count{}, true
		for place, i := range b.indices {
			c := counts[i]
			whole = whole && !c.Unseen && !c.Disturbed
			if c.Counted() && (c.Exact || c.Repeats == 1 && requests[i].Exact) {
				exact[place] = c
			}
		}
		if !whole {
			continue
		}
		if _, known := reads[b.program]; !known {
			reads[b.program], _ = b.program.Reads(start)
		}
		if len(reads[b.program]) > 0 {
			name, data := encode(reads[b.program], exact, b.program)
			// A cache that cannot be written only costs time.
			_ = cache.Keep(b.key, name, data)
		}
	}
}

func pick[T any](all []T, indices []int) (picked []T) {
	for _, i := range indices {
		picked = append(picked, all[i])
	}
	return picked
}
