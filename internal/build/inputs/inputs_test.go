package inputs

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/host/observe"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestWhatEndsARecord(t *testing.T) {
	for _, c := range []struct {
		name, file, text string
		holds            bool
	}{
		{"an edit", "p/a.c", "two", false},
		{"the same content again", "p/a.c", "one", true},
		{"a file that was not used", "p/notes", "x", true},
		{"a file that was looked for", "p/first/n.h", "x", false},
		{"a file in a folder that was listed", "p/src/new.c", "x", false},
		{"an edit in that folder", "p/src/b.c", "x", true},
		{"attrib's results in a folder that was listed", "p/src/.attrib/run", "x", true},
		{"an edit outside, with the same size and time", "dep.h", "two", false},
		{"the same content again outside", "dep.h", "one", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			past := time.Unix(1e9, 0)
			for _, name := range []string{"p/a.c", "p/src/b.c", "dep.h"} {
				write(t, filepath.Join(dir, name), "one")
				_ = os.Chtimes(filepath.Join(dir, name), past, past)
			}
			project := Disk(filepath.Join(dir, "p"))
			r := Take(map[string]observe.Use{
				"a.c": observe.Read, "first/n.h": observe.Read, "src": observe.Listed, filepath.Join(dir, "dep.h"): observe.Read,
			}, project, nil)
			// The kernel's clock for files moves in ticks.
			time.Sleep(15 * time.Millisecond)
			write(t, filepath.Join(dir, c.file), c.text)
			_ = os.Chtimes(filepath.Join(dir, c.file), past, past)
			if got := r.Holds(project); got != c.holds || (len(r.Changed(project)) == 0) != c.holds {
				t.Errorf("holds is %t, and these changed: %v", got, r.Changed(project))
			}
		})
	}
}

func TestVariablesCountOnlyWhereTheyAreNamed(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "gen.py"), `os.environ.get("SIZE")`)
	write(t, filepath.Join(dir, "a.c"), "int DEBUG;")
	write(t, filepath.Join(dir, "unread.mk"), "$(OTHER)")
	r := Take(map[string]observe.Use{"gen.py": observe.Read, "a.c": observe.Read}, Disk(dir), map[string]string{"LEVEL": "1"})
	for name, same := range map[string]bool{"SIZE": false, "LEVEL": false, "SIZ": true, "DEBUG": true, "OTHER": true, "PWD": true} {
		env := map[string]string{"LEVEL": "1"}
		env[name] = "2"
		if got := r.SameVariables(Disk(dir), env, "cc -O$LEVEL $PWD/a.c"); got != same {
			t.Errorf("after a change of %s, same is %t", name, got)
		}
	}
}
