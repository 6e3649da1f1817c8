package count

import (
	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/backend"
)

// Companions divides the indices of requests into the groups that may share a process.
// No count depends on a request outside its own group.
func Companions(requests []Request, opts Options) (groups [][]int) {
	groupOf := map[*backend.Backend]int{}
	for i, request := range requests {
		b := request.Target.Backend
		group, known := groupOf[b]
		if !known || opts.Isolate && !opts.Together && !b.Can.Fork {
			group = len(groups)
			groups, groupOf[b] = append(groups, nil), group
		}
		groups[group] = append(groups[group], i)
	}
	return groups
}

// companions is Companions for some of the tally's requests.
func (t *tally) companions(indices []int) [][]int {
	var chosen []Request
	for _, i := range indices {
		chosen = append(chosen, t.requests[i])
	}
	groups := Companions(chosen, t.opts)
	for _, group := range groups {
		for place, j := range group {
			group[place] = indices[j]
		}
	}
	return groups
}

// deal divides a group among at most so many processes, in a way that depends
// only on the requests: the repeats of a case must follow the same cases.
func (t *tally) deal(group []int, processes int) [][]int {
	n := min(len(group), max(1, processes))
	if t.opts.Together {
		n = 1
	}
	batches := make([][]int, n)
	for place, i := range group {
		batches[place%n] = append(batches[place%n], i)
	}
	return batches
}

func (t *tally) backendOf(group []int) *backend.Backend { return t.requests[group[0]].Target.Backend }

// each starts work on the items in their order, so many at a time, and waits for all.
func each[T any](jobs int, items []T, work func(T)) {
	var pool errgroup.Group
	pool.SetLimit(max(1, jobs))
	for _, item := range items {
		pool.Go(func() error {
			work(item)
			return nil
		})
	}
	_ = pool.Wait()
}
