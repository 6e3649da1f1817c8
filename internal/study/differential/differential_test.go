package differential

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/testenv"
)

func compareTexts(t *testing.T, was, now string) *Outcome {
	t.Helper()
	o := new(Outcome)
	if err := o.lines("", newOutput(t.Context(), "was", strings.NewReader(was)), newOutput(t.Context(), "now", strings.NewReader(now))); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestLines(t *testing.T) {
	long := strings.Repeat("7", 200_000)
	for _, test := range []struct {
		name, was, now      string
		compared, differing int
	}{
		{"same", "a 1\nb 2\n", "a 1\nb 2\n", 2, 0},
		{"no last newline", "a 1\nb 2\n", "a 1\nb 2", 2, 0},
		{"carriage return", "a 1\n", "a 1\r\n", 1, 1},
		{"a blank line is a line", "a 1\n", "a 1\n\n", 2, 1},
		{"ends early", "a 1\nb 2\nc 3\n", "a 1\n", 3, 2},
		{"long and same", long + "\nb\n", long + "\nb\n", 2, 0},
		{"long, last digit", long + "1\nb\n", long + "2\nb\n", 2, 1},
	} {
		if o := compareTexts(t, test.was, test.now); o.Compared != test.compared || o.Differing != test.differing {
			t.Errorf("%s: %d of %d differ, want %d of %d", test.name, o.Differing, o.Compared, test.differing, test.compared)
		}
	}
}

func TestOperation(t *testing.T) {
	for line, want := range map[string]string{
		"add 1 2 = 3": "add", "  gcd(4, 6)": "gcd", "mul\t2": "mul", "sqrt:2": "sqrt", "x=1": "x", "": "(blank)", " \r": "(blank)",
	} {
		if got := operation([]byte(line)); got != want {
			t.Errorf("operation(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestOneOperationCannotHideAnother(t *testing.T) {
	o := compareTexts(t, strings.Repeat("add 1\n", 100)+"div 1\n", strings.Repeat("add 2\n", 100)+"div 2\n")
	var shown []string
	for _, d := range o.First {
		shown = append(shown, d.Where)
	}
	if want := []string{"line 1", "line 2", "line 3", "line 101"}; !slices.Equal(shown, want) {
		t.Errorf("shown %v, want %v", shown, want)
	}
}

func TestOutcomeStaysSmall(t *testing.T) {
	var was strings.Builder
	for i := range 2 * maxOperations {
		fmt.Fprintf(&was, "op%d\n", i)
	}
	o := compareTexts(t, was.String(), "")
	if others := o.Operations[len(o.Operations)-1]; len(o.Operations) != maxOperations+1 || others.Differing != maxOperations || len(o.First) != maxShown {
		t.Errorf("%d operations, the last %+v, and %d shown", len(o.Operations), others, len(o.First))
	}
}

func FuzzLines(f *testing.F) {
	f.Add("add 1 2\n\nmul 3\r\n", "add 1 2\n\nmul 3")
	f.Add("", "\n\xff")
	f.Fuzz(func(t *testing.T, was, now string) {
		split := func(text string) (lines []string) {
			for line := range strings.Lines(text) {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
			return lines
		}
		a, b := split(was), split(now)
		compared := max(len(a), len(b))
		differing := compared
		for i := range min(len(a), len(b)) {
			if a[i] == b[i] {
				differing--
			}
		}
		o := compareTexts(t, was, now)
		byOperation := 0
		for _, op := range o.Operations {
			byOperation += op.Differing
		}
		if o.Compared != compared || o.Differing != differing || byOperation != differing {
			t.Errorf("%d (by operation, %d) of %d differ, want %d of %d", o.Differing, byOperation, o.Compared, differing, compared)
		}
	})
}

func shell(t *testing.T, name, script string) Harness {
	if runtime.GOOS != "linux" {
		t.Skip("differential needs Linux")
	}
	testenv.Need(t, "sh", "yes", "head", "setsid")
	return Harness{Name: name, Args: []string{"sh", "-c", script}}
}

func TestFaultyHarness(t *testing.T) {
	for _, test := range []struct {
		name, script, cause string
		timeout             time.Duration
		compared            int
	}{
		{"crash in mid-line", `printf 'a 1\nb'; echo ouch >&2; kill -SEGV $$`, "now failed: signal: segmentation fault", time.Minute, 1},
		{"status after all lines", `printf 'a 1\nb 2\n'; exit 3`, "now failed: exit status 3", time.Minute, 2},
		{"flood", `yes noise | head -c 20000000 >&2; echo ouch >&2; exit 1`, "ouch", time.Minute, 0},
		{"endless line", `exec cat /dev/zero`, "a line of more than 64 MiB", time.Minute, 0},
		{"hang", `exec sleep 600`, "no end within 300ms", 300 * time.Millisecond, 0},
		// The child ends with the pipe, at its first write after that is closed.
		{"stray child", `printf 'a 1\nb 2\n'; setsid sh -c 'exec 3>&1; while echo >&2; do sleep 0.2; done' & sleep 0.2`, "", time.Minute, 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			o := new(Outcome)
			o.Section(t.Context(), shell(t, "was", `printf 'a 1\nb 2\n'`), shell(t, "now", test.script), "", test.timeout)
			errs := strings.Join(o.Errors, "\n")
			if !strings.Contains(errs, test.cause) || (errs == "") != (test.cause == "") || len(errs) > 5000 || o.Compared != test.compared || o.Differing != 0 {
				t.Errorf("%d of %d differ, with the errors %q; want 0 of %d, and %q", o.Differing, o.Compared, errs, test.compared, test.cause)
			}
		})
	}
}

func TestEndlessOutputIsStopped(t *testing.T) {
	o := new(Outcome)
	o.Section(t.Context(), shell(t, "was", "echo y"), shell(t, "now", "exec yes"), "", 5*time.Minute)
	if len(o.Errors) != 1 || !strings.Contains(o.Errors[0], "now was stopped") || o.Differing != maxSurplus {
		t.Errorf("%d differ, with the errors %q", o.Differing, o.Errors)
	}
}

func TestSilenceIsNotAgreement(t *testing.T) {
	o := new(Outcome)
	o.Section(t.Context(), shell(t, "was", "true"), shell(t, "now", "true"), "float", time.Minute)
	if len(o.Errors) != 1 || !strings.HasPrefix(o.Errors[0], "section float: the harness printed nothing") {
		t.Errorf("errors %q", o.Errors)
	}
}

func TestInterruptionBlamesNoHarness(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	o := new(Outcome)
	if o.Section(ctx, shell(t, "was", "exec sleep 600"), shell(t, "now", "exec sleep 600"), "", time.Hour); len(o.Errors) > 0 {
		t.Errorf("errors %q", o.Errors)
	}
}
