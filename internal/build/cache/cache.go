// Package cache keeps folders that are costly to make, such as built workers,
// in the user's cache folder.
//
// An entry is filled in a folder of its own and exists only once it is sealed,
// so a run that fails or is killed damages nothing. A program holds a shared
// lock on each entry that it uses, and only unlocked entries are ever removed.
package cache

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/attrib/attrib/internal/host/files"
)

const (
	sealName = ".sealed" // its time is that of the entry's last use
	lockName = ".lock"
)

// held keeps the locks of the entries in use until the program ends.
var held sync.Map

// Key hashes the things that an entry depends on.
func Key(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// Trees returns the folder in which the sides of comparisons are checked out.
func Trees() (string, error) { return folder("trees") }

func folder(name string) (string, error) {
	root, err := files.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", unwritable(err)
	}
	return filepath.EvalSymlinks(dir)
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write to the cache: %w\nFree some space, or set ATTRIB_CACHE to a folder that you can write", err)
}

func hold(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName))
	if ok, _ := lock.TryRLock(); !ok {
		return false
	}
	if _, already := held.LoadOrStore(dir, lock); already {
		_ = lock.Close()
	}
	return true
}

// LetGo says that an entry is no longer in use, so that it may be trimmed.
func LetGo(dir string) {
	if lock, ok := held.LoadAndDelete(dir); ok {
		_ = lock.(*flock.Flock).Close()
	}
}

// Find returns a sealed entry with this key that valid accepts.
func Find(key string, valid func(dir string) bool) (dir string, ok bool) {
	parent, err := folder("entries")
	if err != nil {
		return "", false
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		_, inUse := held.Load(dir)
		if !strings.HasPrefix(entry.Name(), key+"-") || !hold(dir) {
			continue
		}
		seal := filepath.Join(dir, sealName)
		if _, err := os.Stat(seal); err == nil && valid(dir) {
			_ = os.Chtimes(seal, time.Now(), time.Now())
			return dir, true
		}
		if !inUse {
			LetGo(dir)
		}
	}
	return "", false
}

// Create makes the folder of a new entry. It can be used at once, and Find
// returns it after Seal.
func Create(key string) (string, error) {
	parent, err := folder("entries")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, key+"-"+strings.ToLower(rand.Text()[:6]))
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", unwritable(err)
	}
	if !hold(dir) {
		_ = os.RemoveAll(dir)
		return "", unwritable(fmt.Errorf("cannot lock %s", dir))
	}
	return dir, nil
}

// Seal makes an entry findable.
func Seal(dir string) error {
	if err := os.WriteFile(filepath.Join(dir, sealName), nil, 0o644); err != nil {
		return unwritable(err)
	}
	return nil
}

// Files returns a folder with these files, by their slashed paths. contents
// is called only if the key is new.
func Files(key string, contents func() (map[string][]byte, error)) (string, error) {
	if dir, ok := Find(key, func(string) bool { return true }); ok {
		return dir, nil
	}
	all, err := contents()
	if err != nil {
		return "", err
	}
	dir, err := Create(key)
	if err != nil {
		return "", err
	}
	for name, data := range all {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = os.WriteFile(path, data, 0o644)
		}
		if err != nil {
			_ = os.RemoveAll(dir)
			return "", unwritable(err)
		}
	}
	return dir, Seal(dir)
}

// Lock waits until no other program holds the named lock.
func Lock(ctx context.Context, name string) (unlock func(), err error) {
	dir, err := folder("locks")
	if err != nil {
		return nil, err
	}
	// Names share 256 files, so that the folder does not grow.
	lock := flock.New(filepath.Join(dir, Key(name)[:2]))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, unwritable(err)
	}
	return func() { _ = lock.Close() }, nil
}
