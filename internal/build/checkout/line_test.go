package checkout

import (
	"slices"
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	r := newRepo(t, `save start; git tag -a -m words v1; git tag light
		git checkout -qb side; save a; save b
		git checkout -q main; save c; git merge -qm merge side; save end`)
	at := func(rev string) Commit { return must(r.Resolve(t.Context(), rev)) }
	// The commit c does not descend from the branch, so it is no point between that and the merge.
	for first, want := range map[string]string{"v1": "start c merge end", "side~": "a merge end", "main": "end"} {
		var subjects []string
		for _, c := range must(r.Line(t.Context(), at(first), at("main"))) {
			subjects = append(subjects, c.Subject)
		}
		if got := strings.Join(subjects, " "); got != want {
			t.Errorf("the line from %s is %q, want %q", first, got, want)
		}
	}
	if tags := must(r.Tags(t.Context())); len(tags) != 1 || !slices.Equal(tags[at("v1").Hash], []string{"light", "v1"}) {
		t.Errorf("the tags are %v", tags)
	}
}
