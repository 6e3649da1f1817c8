package profile_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/attrib/attrib/profile"
)

func TestDiffIsExactAndChangesNeither(t *testing.T) {
	was, now := convert(t, "events: B A|fn=f|1 5 9007199254740993"), convert(t, "events: A C|fn=f|1 9007199254740996 1")
	before := was.String() + now.String()
	diff, err := profile.Diff(was, now)
	if err != nil {
		t.Fatal(err)
	}
	if got := stacks(diff); len(diff.SampleType) != 1 || !maps.Equal(got, map[string]int64{"f": 3}) {
		t.Errorf("got %v of %d events", got, len(diff.SampleType))
	}
	if was.String()+now.String() != before {
		t.Error("an argument was changed")
	}
}

func TestDiffNeedsACommonEvent(t *testing.T) {
	_, err := profile.Diff(convert(t, "events: A|fn=f|1 1"), convert(t, "events: B|fn=f|1 1"))
	if err == nil || !strings.Contains(err.Error(), "no event in common") {
		t.Errorf("got %v", err)
	}
}
