package observe

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/host/proc"
)

func TestMain(m *testing.M) {
	code := m.Run()
	proc.Cleanup()
	os.Exit(code)
}

// shell runs a script in dir, under a watch with these rules.
func shell(t *testing.T, dir string, rules Rules, script string) (string, map[string]Use, error) {
	t.Helper()
	w, err := New(rules)
	if err != nil {
		t.Skip(err)
	}
	var out proc.Tail
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	runErr := proc.Run(w.Context(context.Background()), cmd)
	uses, err := w.Uses()
	if err != nil {
		t.Fatal(err)
	}
	return out.Lines(20), uses, runErr
}

func folder(t *testing.T, script string) string {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestUses(t *testing.T) {
	dir := folder(t, `mkdir sub; echo >sub/a; echo >b; echo >unused; ln -s sub link`)
	_, uses, err := shell(t, dir, Rules{}, `(cd link; cat ./a) & wait; test -e absent || echo sub/*; echo >made; cat made b; echo >>b; exit 7`)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 {
		t.Errorf("the command ended with %v, want status 7", err)
	}
	for name, want := range map[string]Use{"sub/a": Read, "link": Looked, "absent": Looked, "sub": Listed, "made": Written | Fresh | Read, "b": Read | Written} {
		if got := uses[filepath.Join(dir, name)]; got&want != want || got.Has(Fresh) != want.Has(Fresh) {
			t.Errorf("%s has uses %07b, want %07b", name, got, want)
		}
	}
	if use := uses[filepath.Join(dir, "unused")]; use != 0 {
		t.Errorf("an unused file has uses %07b", use)
	}
}

func TestTurn(t *testing.T) {
	if !CanTurn {
		t.Skip("paths are not turned on this machine")
	}
	dir := folder(t, `mkdir from to from/cache; for f in a spare both gone cache/c; do echo from >from/$f; done
		echo to >to/a; echo to >to/both; printf '#!/bin/sh\necho ran\n' >to/tool; chmod +x to/tool; ln -s "$PWD/from" link`)
	from, to := filepath.Join(dir, "from"), filepath.Join(dir, "to")
	rules := Rules{Moves: []Move{{from, to}}, Fixed: []string{from + "/cache"}, Spare: []string{from + "/spare", from + "/both"}}
	out, uses, err := shell(t, dir, rules, `echo $(cat from/a link/a to/../from/both from/spare from/cache/c; link/tool; test -e from/gone || echo gone); echo >from/new`)
	if want := "to to to from from ran gone"; err != nil || strings.TrimSpace(out) != want {
		t.Errorf("got %q and %v, want %q", out, err, want)
	}
	if !uses[to+"/a"].Has(Turned) || uses[from+"/a"] != 0 || !uses[from+"/spare"].Has(Read) {
		t.Errorf("the uses do not name the files that were really read: %v", uses)
	}
	if _, err := os.Stat(from + "/new"); err == nil {
		t.Error("a write was not turned")
	}
}

func FuzzParseLog(f *testing.F) {
	f.Add([]byte("\x02/a\x00\x10/a\x00\x01\x00\x02/cut"))
	f.Fuzz(func(t *testing.T, log []byte) {
		uses, _ := parseLog(log)
		if _, ok := uses[""]; ok {
			t.Error("a use has no path")
		}
	})
}
