package checkout

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantPlace(t *testing.T, m *LineMap, file string, line int, want string) {
	t.Helper()
	newFile, newLine, ok := m.Map(file, line)
	got := fmt.Sprintf("%s:%d", newFile, newLine)
	if !ok {
		got += " deleted"
	}
	if got != want {
		t.Errorf("%s:%d is at %s, want %s", file, line, got, want)
	}
}

func TestLinesAreFollowed(t *testing.T) {
	r := newRepo(t, `seq 100 120 >'old "é" name.c'; seq 5 >gone.c; seq 200 205 >laid.c; echo same >same.c; echo '*.c -diff' >.gitattributes
		printf '%s\n' 'int f(int x) {' 'x = step(x, 10);' 'keep();' '-- dropped' 'return x;' '}' 'int moved(void) {' 'return 7;' '} /**/' >a.c
		save one
		rm gone.c; { echo top; cat old*; } >'new name.c'; rm old*; seq 199 205 >laid.c; seq 300 305 >new-laid.c
		printf '%s\r\n' 'int f(int x) {' '/* why x is stepped */' 'int y;' 'x = step(x, 20) + other(y);' '    keep();' 'return x;' '}' >a.c
		printf '%s\n' '#include "b.h"' 'int moved(void) {' 'return 7;' '} /**/' >b.c`)
	for _, to := range []string{"", "HEAD"} {
		from := "HEAD"
		if to != "" {
			sh(t, r.Root, "save two")
			from = "HEAD~1"
		}
		m := must(r.Diff(t.Context(), from, to, []string{"laid.c", "new-laid.c"}))
		for line, want := range []string{"a.c:0", "a.c:1", "a.c:4", "a.c:5", "a.c:6 deleted", "a.c:6", "a.c:7", "b.c:2", "b.c:3"} {
			wantPlace(t, m, "a.c", line, want)
		}
		wantPlace(t, m, `old "é" name.c`, 3, "new name.c:4")
		wantPlace(t, m, "gone.c", 2, "gone.c:0 deleted")
		wantPlace(t, m, "laid.c", 2, "laid.c:2")
		wantPlace(t, m, "same.c", 1, "same.c:1")
		for line, want := range []bool{false, false, true, true, true, false, false, false} {
			if m.Edited("a.c", line) != want {
				t.Errorf("a.c:%d edited: want %t", line, want)
			}
		}
		if !m.Edited("b.c", 1) || m.Edited("b.c", 2) || m.Edited("same.c", 1) {
			t.Error("only the first line of b.c is new")
		}
		if m.Edited("laid.c", 1) || m.Edited("new-laid.c", 1) {
			t.Error("a file that both sides have from today is no edit")
		}
		if got := m.Removed("a.c", 4); got != "-- dropped" {
			t.Errorf("the deleted line was %q", got)
		}
	}
}

func TestLinesInSubmodules(t *testing.T) {
	r := newRepo(t, withSubmodules+`printf '1\n2\ndeep\n' >vendor/lib/deep/d`)
	m := must(r.Diff(t.Context(), "HEAD~1", "", nil))
	wantPlace(t, m, "vendor/lib/l", 1, "vendor/lib/l:2")
	wantPlace(t, m, "vendor/lib/deep/d", 1, "vendor/lib/deep/d:3")
	m = must(r.Diff(t.Context(), "HEAD~1", "HEAD", nil))
	wantPlace(t, m, "vendor/lib/l", 1, "vendor/lib/l:2")
	wantPlace(t, m, "vendor/lib/deep/d", 1, "vendor/lib/deep/d:1")
	if got := must(r.Text(t.Context(), "HEAD", "vendor/lib/deep/d")); got != "deep\n" {
		t.Errorf("the committed text is %q", got)
	}
}

func TestSurvivingLinesKeepTheirText(t *testing.T) {
	r := newRepo(t, "seq -f 'line %g' 300 >a; save one")
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		var lines []string
		kept := map[int]int{}
		for old := 1; old <= 300; old++ {
			for random.IntN(6) == 0 {
				lines = append(lines, "inserted")
			}
			if random.IntN(6) > 0 {
				lines = append(lines, fmt.Sprint("line ", old))
				kept[old] = len(lines)
			}
		}
		if err := os.WriteFile(filepath.Join(r.Root, "a"), []byte(strings.Join(lines, "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
		m := must(r.Diff(t.Context(), "HEAD", "", nil))
		for old, now := range kept {
			wantPlace(t, m, "a", old, fmt.Sprint("a:", now))
		}
	}
}

func FuzzParsePatch(f *testing.F) {
	f.Add("diff --git a a\n--- a\n+++ \"b\\303\"\n@@ -1,2 +0,0 @@\n-a line long enough\n-y\n@@ -4,0 +3 @@\n+a line long enough\n", 2)
	f.Fuzz(func(t *testing.T, patch string, line int) {
		changes, err := parsePatch(patch)
		if err != nil || line < 0 || line > 1<<30 {
			return
		}
		m := newLineMap(changes)
		m.Removed("a", line)
		if _, now, _ := m.Map("a", line); now < 0 {
			t.Errorf("line %d is at %d", line, now)
		}
	})
}
