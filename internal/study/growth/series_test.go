package growth

import (
	"testing"

	"github.com/attrib/attrib/internal/suite"
)

func TestAnOperationHasNoArguments(t *testing.T) {
	for want, c := range map[string]suite.Case{
		"Fix/Insert":   {ID: "Fix/Insert/1024/0/width:8/threads:2", Labels: map[string]string{"arg0": "1024", "arg1": "0", "width": "8", "threads": "2"}},
		"BM/real_time": {ID: "BM/64/real_time", Labels: map[string]string{"arg0": "64"}},
		"vectors/fill": {ID: "vectors/fill(64)", Labels: map[string]string{"size": "64"}},
		"sort/fast":    {ID: "sort/fast", Labels: map[string]string{"kind": "fast"}},
	} {
		if got, _ := split(c); got != want {
			t.Errorf("%s is of the operation %q, want %q", c.ID, got, want)
		}
	}
}
