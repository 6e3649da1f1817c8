package bisect

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/testenv"
)

func TestMain(m *testing.M) {
	defer proc.Cleanup()
	m.Run()
}

// chain returns commits named 1 to n, after one named 0.
func chain(n int) []checkout.Commit {
	commits := make([]checkout.Commit, n)
	for i := range commits {
		commits[i] = checkout.Commit{Hash: strconv.Itoa(i + 1), Parents: []string{strconv.Itoa(i)}}
	}
	return commits
}

func TestSixtyFourCommitsTakeSixSteps(t *testing.T) {
	for culprit := 1; culprit <= 64; culprit++ {
		steps := 0
		first, suspects, _ := search(chain(64), func(c checkout.Commit) (Verdict, error) {
			steps++
			if n, _ := strconv.Atoi(c.Hash); n >= culprit {
				return Bad, nil
			}
			return Good, nil
		})
		if first.Hash != strconv.Itoa(culprit) || len(suspects) > 0 || steps > 6 {
			t.Errorf("commit %d: found %s and %v in %d steps", culprit, first.Hash, suspects, steps)
		}
	}
}

func TestTheCulpritIsNamedInAnyHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		commits := chain(1 + random.IntN(40))
		broken := map[string]bool{}
		for i := range commits {
			commits[i].Parents = []string{strconv.Itoa(max(0, i-random.IntN(3)))}
			if random.IntN(3) == 0 {
				commits[i].Parents = append(commits[i].Parents, strconv.Itoa(random.IntN(i+1)))
			}
			broken[commits[i].Hash] = random.IntN(4) == 0
		}
		reachable := ancestors(commits)
		commits = slices.DeleteFunc(commits, func(c checkout.Commit) bool { return !reachable[c.Hash] })
		culprit := commits[random.IntN(len(commits))].Hash
		is := func(hash string) func(checkout.Commit) bool {
			return func(c checkout.Commit) bool { return c.Hash == hash }
		}
		first, suspects, _ := search(commits, func(c checkout.Commit) (Verdict, error) {
			switch {
			case broken[c.Hash]:
				return Skipped, nil
			case c.Hash == culprit || slices.ContainsFunc(checkout.Descendants(commits, culprit), is(c.Hash)):
				return Bad, nil
			}
			return Good, nil
		})
		if first.Hash != culprit && !slices.ContainsFunc(suspects, is(culprit)) {
			t.Fatalf("in %v, found %s and %v, want %s", commits, first.Hash, suspects, culprit)
		}
		if slices.ContainsFunc(suspects, func(c checkout.Commit) bool { return !broken[c.Hash] }) {
			t.Fatalf("suspects %v could have been tested", suspects)
		}
	}
}

// bisect searches from the tag good to HEAD of a history in which "c N" makes a
// commit whose count is N, and "m N BRANCH" a merge. One with no number is skipped.
func bisect(t *testing.T, history string) (*Outcome, error) {
	t.Helper()
	testenv.Need(t, "git")
	cmd := exec.Command("sh", "-ec", `git init -qb main; git config user.name test; git config user.email test@example.com
		c() { git commit -q --allow-empty -m "$1"; }; m() { git merge -q --no-ff -m "$1" "$2"; }; `+history)
	cmd.Dir, cmd.Env = t.TempDir(), append(checkout.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s := Search{Repo: &checkout.Repo{Root: cmd.Dir}, Count: func(_ context.Context, c checkout.Commit) (Count, error) {
		var count Count
		if n, _ := fmt.Sscanf(c.Subject, "%g~%g", &count.Value, &count.Spread); n == 0 {
			return count, &SkipError{"does not build", errors.New("broken")}
		}
		return count, nil
	}}
	s.Limit = fivePercent{}
	good, errGood := s.Repo.Resolve(t.Context(), "good")
	bad, errBad := s.Repo.Head(t.Context())
	if err := errors.Join(errGood, errBad); err != nil {
		t.Fatal(err)
	}
	return s.Run(t.Context(), good, bad)
}

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct{ history, want string }{
		"next commit":    {"c 100; git tag good; c 120", "100 to 120"},
		"just the limit": {"c 100; git tag good; c 105", "nothing"},
		"noise":          {"c 100~9; git tag good; c 108~9", "nothing"},
		"two rises":      {"c 100; git tag good; c 120; c 150", "100 to 120 and again"},
		"creep":          {"c 100; git tag good; c 102; c 104; c 106; c 108", "104 to 106 crept"},
		"skip elsewhere": {"c 100; git tag good; c 101; c x; c 102; c 120", "102 to 120"},
		"skip before":    {"c 100; git tag good; c 101; c x; c y; c 120; c 121", "101 to 120 or x or y"},
		"in a branch":    {"c 100; git tag good; git checkout -qb b; c 101; c 120; git checkout -q main; c 102; m 122 b", "101 to 120"},
		"in an older branch": {
			"c 200; git checkout -qb b; c 201; c 230; c 231; git checkout -q main; c 100; git tag good; c 101; m 132 b; c 133",
			"201 to 230 merged by 132",
		},
		"beside an older branch": {
			"c 200; git checkout -qb b; c 201; c 202; c 203; git checkout -q main; c 100; git tag good; m 103 b; c 130", "103 to 130",
		},
		"the merge itself": {"c 200; git checkout -qb b; c 201; git checkout -q main; c 100; git tag good; m 150 b", "100 to 150"},
	} {
		t.Run(name, func(t *testing.T) {
			o, err := bisect(t, c.history)
			if err != nil {
				t.Fatal(err)
			}
			got := "nothing"
			if o.Found {
				got = o.Last.Commit.Subject + " to " + o.First.Commit.Subject
			}
			for _, suspect := range o.Suspects {
				got += " or " + suspect.Subject
			}
			if o.Crept {
				got += " crept"
			}
			if o.RoseAgain {
				got += " and again"
			}
			if o.Merge != nil {
				got += " merged by " + o.Merge.Subject
			}
			if got != c.want {
				t.Errorf("found %s, want %s", got, c.want)
			}
		})
	}
}

func TestBothEndsMustCount(t *testing.T) {
	for history, want := range map[string]string{
		"c x; git tag good; c 100": "cannot count the good commit: broken",
		"c 100; git tag good; c x": "cannot count the bad commit: broken",
		"c 100; git tag good":      "are both",
	} {
		if _, err := bisect(t, history); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", history, err)
		}
	}
}

type fivePercent struct{}

func (fivePercent) Passed(was, now float64) bool { return 100*now > 105*was }
