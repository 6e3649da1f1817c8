package cache

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
)

const defaultLimit = 2 << 30

// Limit returns the size above which Trim removes entries: $ATTRIB_CACHE_LIMIT, or 2 GiB.
func Limit() (int64, error) {
	text := os.Getenv("ATTRIB_CACHE_LIMIT")
	if text == "" {
		return defaultLimit, nil
	}
	limit, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("ATTRIB_CACHE_LIMIT is %q, not a size such as 500MB", text)
	}
	return int64(limit), nil
}

// A Usage is what some entries take up.
type Usage struct {
	Entries int
	Bytes   int64
}

type entry struct {
	path   string
	result bool // It is one file, and no folder.
	bytes  int64
	used   time.Time // zero if it is not sealed
	made   time.Time
}

func list() ([]entry, error) {
	parent, err := folder("entries")
	if err != nil {
		return nil, err
	}
	dirs, err := os.ReadDir(parent)
	var entries []entry
	for _, d := range dirs {
		e := entry{path: filepath.Join(parent, d.Name())}
		if info, err := d.Info(); err == nil {
			e.made = info.ModTime()
		}
		if info, err := os.Stat(filepath.Join(e.path, sealName)); err == nil {
			e.used = info.ModTime()
		}
		_ = filepath.WalkDir(e.path, func(_ string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				if info, err := d.Info(); err == nil {
					e.bytes += info.Size()
				}
			}
			return nil
		})
		entries = append(entries, e)
	}
	entries = append(entries, listResults(filepath.Join(filepath.Dir(parent), resultsFolder))...)
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	return entries, err
}

// Size returns what the cache holds.
func Size() (Usage, error) {
	entries, err := list()
	total := Usage{Entries: len(entries)}
	for _, e := range entries {
		total.Bytes += e.bytes
	}
	return total, err
}

// Trim removes what failed runs left, and then the entries unused for longest
// until the cache is within limit bytes. Entries in use stay.
func Trim(limit int64) (removed Usage, err error) {
	entries, err := list()
	var total int64
	for _, e := range entries {
		total += e.bytes
	}
	for _, e := range entries {
		if !e.used.IsZero() && total-removed.Bytes <= limit && limit > 0 {
			break
		}
		if e.remove() {
			removed.Entries++
			removed.Bytes += e.bytes
		}
	}
	return removed, err
}

// remove reports whether the entry was not in use, and is gone.
func (e entry) remove() bool {
	if e.result {
		return removeResult(e.path)
	}
	// Between making its folder and locking it, a new entry looks abandoned.
	if _, err := os.Stat(filepath.Join(e.path, lockName)); err != nil && time.Since(e.made) < time.Minute {
		return false
	}
	lock := flock.New(filepath.Join(e.path, lockName))
	if free, _ := lock.TryLock(); !free {
		return false
	}
	defer lock.Close()
	_ = os.Remove(filepath.Join(e.path, sealName))
	return os.RemoveAll(e.path) == nil
}
