package attrib_test

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/attrib/attrib"
	"github.com/attrib/attrib/internal/testenv"
)

// TestMain gives the example a cache of its own. An example cannot skip itself, so that is done here.
func TestMain(m *testing.M) {
	flag.Parse()
	if _, err := exec.LookPath("valgrind"); testing.Short() || err != nil && !testenv.InCI() {
		_ = flag.Set("test.skip", "ExampleCount")
	}
	cache, err := os.MkdirTemp("", "attrib-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("ATTRIB_CACHE", cache)
	m.Run()
}

func TestARequestThatContradictsItselfIsRefused(t *testing.T) {
	for want, r := range map[string]attrib.Request{
		"set one":                   {Suite: "testdata/spin", Cargo: true},
		"both Baseline and Compare": {Baseline: "HEAD", Compare: "run.json"},
		"something to compare with": {Limits: attrib.Limits{Rise: []string{"1%"}}},
		"needs the clock":           {Baseline: "HEAD", NoClock: true, Limits: attrib.Limits{FailSlower: true}},
		"lots":                      {Baseline: "HEAD", Limits: attrib.Limits{Rise: []string{"lots"}}},
	} {
		_, verdict, err := attrib.Count(t.Context(), r)
		if err == nil || !strings.Contains(err.Error(), want) || verdict.Status != attrib.NotDone {
			t.Errorf("got %v and %v, want an error with %q", verdict, err, want)
		}
	}
}
