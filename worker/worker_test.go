//go:build linux

package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func shell(t *testing.T, script string, timeout time.Duration) *Worker {
	t.Helper()
	w, err := Start(t.Context(), Config{Name: "w", Args: []string{"sh", "-c", script}, Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

func TestOtherLinesAreSkipped(t *testing.T) {
	w := shell(t, `read a b c; echo banner; echo '{"level":"info"}'; echo '{broken'; printf '{"elapsed":%s.0}\r\n' $b$c; cat`, 0)
	if elapsed, err := w.Calls(3, 45); elapsed != 345 || err != nil {
		t.Errorf("got %v, %v; want 345ns", elapsed, err)
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		name, script, want string
		gone               bool
		timeout            time.Duration
	}{
		{"error", `read x; echo '{"error":"no such op"}'; cat`, "answered with an error: no such op", false, 0},
		{"crash", `read x; echo last words >&2; kill -SEGV $$`, "died of SIGSEGV, at `calls 0 1`. Its last output:\n  last words", true, 0},
		{"exit", `exit 3`, "exited with status 3", true, 0},
		{"spin", `while :; do :; done`, "gave no answer within 300ms", true, 300 * time.Millisecond},
		{"garbage", `while read x; do echo garbage; done`, "gave no answer (an answer is one line of JSON, flushed), at `calls 0 1`. Its last output:\n  garbage", true, 0},
		{"endless line", `exec cat /dev/zero`, "wrote a line of more than 64 MiB", true, 0},
		{"flood", `yes flood | head -n 3000000 >&2; echo end >&2; exit 1`, "  flood\n  end", true, 0},
		{"negative time", `read x; echo '{"elapsed":-5}'; cat`, "reported a time of -5", false, 0},
		{"time as text", `read x; echo '{"elapsed":"soon"}'; cat`, `reported a time of "soon"`, false, 0},
		{"forked child", `read x; echo '{"exited":0,"signal":6}'; cat`, "died of SIGABRT", false, 0},
		{"child holds the pipe", `setsid sleep 5 & exit 4`, "exited with status 4", true, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			_, err := shell(t, c.script, c.timeout).Calls(0, 1)
			failure, ok := errors.AsType[*Error](err)
			if !ok || !strings.Contains(err.Error(), c.want) || failure.Gone != c.gone || len(err.Error()) > 8<<10 {
				t.Errorf("got %.2000v; want %q, gone: %v", err, c.want, c.gone)
			}
		})
	}
}

func TestUnsupported(t *testing.T) {
	if _, err := shell(t, `read x; echo '{"unsupported":true}'; cat`, 0).Check(0); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestErrorThatSaysUnsupported(t *testing.T) {
	for _, c := range []struct {
		message    string
		kit, lacks bool
	}{
		{"Unsupported family: ball", false, true},
		{"ValueError: unsupported family: ball", false, true},
		{"ValueError: unsupported encoding", true, false},
		{"TypeError: unsupported operand type(s) for +", false, false},
		{"unsupported command: check", false, false},
	} {
		w, err := Start(t.Context(), Config{Args: []string{"sh", "-c", `read x; echo "$0"; cat`, `{"error":"` + c.message + `"}`}, Kit: c.kit})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := w.Check(0); err == nil || errors.Is(err, ErrUnsupported) != c.lacks {
			t.Errorf("%+v: got %v", c, err)
		}
		w.Close()
	}
}

func TestChildrenEndWithTheWorker(t *testing.T) {
	w := shell(t, `sleep 100 & read x; echo "{\"child\":$!}"; read x`, 0)
	var answer struct{ Child int }
	if err := w.Ask("child", "child", &answer); err != nil {
		t.Fatal(err)
	}
	w.Close()
	for range 500 {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", answer.Child))
		if err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Error("the child is still running")
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	w, err := Start(ctx, Config{Args: []string{"sleep", "100"}})
	if err == nil {
		defer w.Close()
		_, err = w.Calls(0, 1)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"elapsed":12}`, `{"elapsed":-1}`, `{"error":[1]}`, `{"exited":0,"signal":11}`, `{"elapsed":null}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var answer struct{ Elapsed float64 }
		if failure, answered := new(Worker).decode(line, "elapsed", &answer); answered && failure == nil && answer.Elapsed < 0 {
			t.Errorf("accepted a time of %v", answer.Elapsed)
		}
	})
}
