package gotool

import "testing"

func TestShuffledKeepsTheUsersLinkerFlags(t *testing.T) {
	for goflags, added := range map[string]string{
		``:                                  `"-ldflags=-randlayout=3"`,
		`-mod=mod`:                          ` "-ldflags=-randlayout=3"`,
		`-ldflags=-w -race`:                 ` "-ldflags=-w -randlayout=3"`,
		`-ldflags=-w "--ldflags=-X a.b=c"`:  ` "--ldflags=-X a.b=c -randlayout=3"`,
		`'-ldflags=-X "a.b=c d"' -tags=one`: ` '-ldflags=-X "a.b=c d" -randlayout=3'`,
	} {
		if got := shuffled(goflags, "3"); got != goflags+added {
			t.Errorf("%s became %s", goflags, got)
		}
	}
}
