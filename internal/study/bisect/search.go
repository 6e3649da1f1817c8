package bisect

import (
	"slices"

	"github.com/attrib/attrib/internal/build/checkout"
)

// A Verdict is what a commit's count says of it.
type Verdict string

// The verdicts.
const (
	Good    Verdict = "good"
	Bad     Verdict = "bad"
	Skipped Verdict = "skipped" // it could not be counted
)

// search finds a bad commit that has no bad ancestor. The commits follow their
// parents, and the last is known to be bad. The suspects are the skipped
// commits that may be to blame in its place.
func search(commits []checkout.Commit, test func(checkout.Commit) (Verdict, error)) (first checkout.Commit, suspects []checkout.Commit, err error) {
	skipped := map[string]bool{}
	for {
		next := choose(commits, skipped)
		if next < 0 {
			return commits[len(commits)-1], commits[:len(commits)-1], nil
		}
		verdict, err := test(commits[next])
		if err != nil {
			return checkout.Commit{}, nil, err
		}
		if verdict == Skipped {
			skipped[commits[next].Hash] = true
			continue
		}
		behind := ancestors(commits[:next+1])
		commits = slices.DeleteFunc(slices.Clone(commits), func(c checkout.Commit) bool { return behind[c.Hash] == (verdict == Good) })
	}
}

// ancestors returns the last commit and those of the others that lead to it.
func ancestors(commits []checkout.Commit) map[string]bool {
	wanted, found := map[string]bool{commits[len(commits)-1].Hash: true}, map[string]bool{}
	for _, c := range slices.Backward(commits) {
		if wanted[c.Hash] {
			found[c.Hash] = true
			for _, parent := range c.Parents {
				wanted[parent] = true
			}
		}
	}
	return found
}

// choose returns the index of the commit that best halves the rest, or -1.
// Commits that do not build come in runs, so it keeps away from those too.
func choose(commits []checkout.Commit, skipped map[string]bool) int {
	weight := make(map[string]int, len(commits)) // how many commits a verdict of bad would leave
	avoid := []int{0, len(commits)}
	for i, c := range commits {
		if len(c.Parents) == 1 {
			weight[c.Hash] = weight[c.Parents[0]] + 1
		} else {
			weight[c.Hash] = len(ancestors(commits[:i+1]))
		}
		if skipped[c.Hash] {
			avoid = append(avoid, weight[c.Hash])
		}
	}
	best, furthest := -1, -1
	for i, c := range commits[:len(commits)-1] {
		distance := len(commits)
		for _, w := range avoid {
			distance = min(distance, max(w-weight[c.Hash], weight[c.Hash]-w))
		}
		if !skipped[c.Hash] && distance > furthest {
			best, furthest = i, distance
		}
	}
	return best
}
