package command

import (
	"os"
	"strings"
	"testing"
)

func TestALineRunsAsInAShell(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		`yes | head -n 2`:                      "y\ny\n",
		`A='x y' sh -c 'echo "$A"'`:            "x y\n",
		`B=1; sh -c 'echo "[$B]"'`:             "[]\n",
		`echo abc > f; exec < f; head -c 2`:    "ab",
		`echo 1 > g.a; cd .; head -n 1 -- *.a`: "1\n",
	} {
		output := newPrintout()
		_, failure := (&shell{path: os.Getenv("PATH")}).run(line, 0, output)
		if got := output.result()["text"]; failure != nil || got != want {
			t.Errorf("%s printed %q, want %q; failure: %v", line, got, want, failure)
		}
	}
}

func TestNoFailureIsHidden(t *testing.T) {
	for line, want := range map[string]string{
		`sh -c 'exit 3' | head`:  "exited with status 3",
		`sh -c 'exit 3'; true`:   "exited with status 3",
		`sh -c 'kill -SEGV $$'`:  "died of SIGSEGV",
		`no-such-program`:        "not found",
		`head < /no/such/file.x`: "no such file",
	} {
		_, failure := (&shell{path: os.Getenv("PATH")}).run(line, 0, newPrintout())
		if failure == nil || !strings.Contains(failure.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, failure, want)
		}
	}
}

func TestOutputThatIsNoTextIsHashed(t *testing.T) {
	output := newPrintout()
	if _, err := output.Write([]byte{0}); err != nil {
		t.Fatal(err)
	}
	// The hash is that of sha256sum.
	if got := output.result()["text"]; got != "1 bytes, SHA-256 6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d" {
		t.Errorf("got %s", got)
	}
}
