package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func whole(string) bool { return true }

// release does what the end of the program would.
func release() {
	held.Range(func(dir, lock any) bool {
		held.Delete(dir)
		return lock.(*flock.Flock).Close() == nil
	})
}

func fill(t *testing.T, key string, age time.Duration) {
	t.Helper()
	dir, err := Files(key, func() (map[string][]byte, error) { return map[string][]byte{"a/b": make([]byte, 1000)}, nil })
	if err == nil {
		then := time.Now().Add(-age)
		err = os.Chtimes(filepath.Join(dir, sealName), then, then)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlySealedEntriesAreFound(t *testing.T) {
	t.Setenv("ATTRIB_CACHE", t.TempDir())
	dir, err := Create("key")
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := Find("key", whole); ok {
		t.Error("found before it was sealed")
	}
	if err := Seal(dir); err != nil {
		t.Fatal(err)
	}
	if found, _ := Find("key", whole); found != dir {
		t.Errorf("found %q, want %q", found, dir)
	}
}

func TestTrimTakesTheAbandonedAndTheOldest(t *testing.T) {
	t.Setenv("ATTRIB_CACHE", t.TempDir())
	fill(t, "new", time.Minute)
	fill(t, "oldest", 3*time.Hour)
	fill(t, "old", time.Hour)
	if _, err := Create("abandoned"); err != nil {
		t.Fatal(err)
	}
	if removed, _ := Trim(0); removed.Entries != 0 {
		t.Errorf("removed %d entries that are in use", removed.Entries)
	}
	release()
	if removed, err := Trim(2500); err != nil || removed != (Usage{Entries: 2, Bytes: 1000}) {
		t.Errorf("removed %+v, %v", removed, err)
	}
	for key, want := range map[string]bool{"new": true, "old": true, "oldest": false} {
		if _, ok := Find(key, whole); ok != want {
			t.Errorf("%s is there: %v", key, ok)
		}
	}
}

func TestKeyKeepsPartsApart(t *testing.T) {
	if Key("ab", "c") == Key("a", "bc") {
		t.Error("two lists have one key")
	}
}
