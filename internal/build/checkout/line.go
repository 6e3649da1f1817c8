package checkout

import (
	"context"
	"slices"
	"strings"
)

// Line returns first, and then last's chain of first parents as far as it descends from first.
// If first lies on a branch, the commit after it is the merge that brought it in.
func (r *Repo) Line(ctx context.Context, first, last Commit) ([]Commit, error) {
	commits, err := r.Between(ctx, first, last)
	if err != nil {
		return nil, err
	}
	later := map[string]Commit{}
	for _, c := range Descendants(commits, first.Hash) {
		later[c.Hash] = c
	}
	var line []Commit
	for c, found := later[last.Hash]; found; c, found = later[c.Parents[0]] {
		line = append(line, c)
	}
	line = append(line, first)
	slices.Reverse(line)
	return line, nil
}

// Descendants returns the commits that have the given one among their ancestors.
// Each of the commits must come after its parents.
func Descendants(commits []Commit, of string) []Commit {
	reached := map[string]bool{of: true}
	var found []Commit
	for _, c := range commits {
		if slices.ContainsFunc(c.Parents, func(parent string) bool { return reached[parent] }) {
			reached[c.Hash] = true
			found = append(found, c)
		}
	}
	return found
}

// Tags returns the names of the tags, by the hash of the commit that they lead to.
func (r *Repo) Tags(ctx context.Context) (map[string][]string, error) {
	const target = "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"
	out, err := r.git().run(ctx, "for-each-ref", "--format="+target+" %(refname:strip=2)", "refs/tags")
	tags := map[string][]string{}
	for line := range strings.SplitSeq(out, "\n") {
		if hash, name, ok := strings.Cut(line, " "); ok {
			tags[hash] = append(tags[hash], name)
		}
	}
	return tags, err
}
