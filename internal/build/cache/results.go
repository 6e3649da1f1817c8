package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/host/files"
)

// Results are single files, such as remembered counts. There are many, and each
// is read at once, so they need neither a seal nor a lock. A key can have several.

const resultsFolder = "results"

// Keep stores a result under a key, in place of any with the same name.
func Keep(key, name string, data []byte) error {
	dir, err := folder(filepath.Join(resultsFolder, key))
	if err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, name), data)
}

// Recall offers a key's results to accept, the most recently used first, and reports whether it took one.
func Recall(key string, accept func(data []byte) bool) bool {
	root, err := folder(resultsFolder)
	if err != nil {
		return false
	}
	for _, result := range slices.Backward(listResults(filepath.Join(root, key))) {
		data, err := os.ReadFile(result.path)
		if err == nil && accept(data) {
			_ = os.Chtimes(result.path, time.Now(), time.Now())
			return true
		}
	}
	return false
}

// listResults returns the results under a folder, the least recently used first.
func listResults(dir string) (results []entry) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return nil
		}
		if info, err := d.Info(); err == nil {
			results = append(results, entry{path: path, result: true, bytes: info.Size(), used: info.ModTime()})
		}
		return nil
	})
	slices.SortFunc(results, func(a, b entry) int { return a.used.Compare(b.used) })
	return results
}

// removeResult also removes the key's folder, if that is then empty.
func removeResult(path string) bool {
	err := os.Remove(path)
	_ = os.Remove(filepath.Dir(path))
	return err == nil
}
