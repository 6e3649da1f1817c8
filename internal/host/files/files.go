// Package files reads text as people save it, writes files atomically, and
// names the folders that attrib keeps.
package files

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns r as UTF-8, without its byte-order mark.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadText reads a whole file of up to 1 GiB through Text.
func ReadText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := ReadTextUpTo(f, 1<<30)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w: the limit is 1 GiB", path, err)
	}
	return text, err
}

// Write replaces the file at path with data, wholly or not at all, and makes
// its folder if need be. A link is followed, and a device or pipe is written
// to rather than replaced.
func Write(path string, data []byte) error {
	if err := write(path, data); err != nil {
		// The cause would otherwise name a temporary file.
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o666)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.+=-]+|^[.=+-]+|\.\.+`)

// Name turns any text, such as a case's id, into one file name that is safe on
// every system. Text that had to change gets a hash, so that names stay distinct.
func Name(text string) string {
	name := unsafeInName.ReplaceAllString(text, "_")
	if name == text && name != "" && len(name) <= 120 {
		return name
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:min(len(name), 110)], "."), sum[:4])
}

// CacheDir returns attrib's cache folder, having made it: $ATTRIB_CACHE, or
// attrib in the user's cache folder, or without one a private folder among the
// temporary files.
func CacheDir() (string, error) {
	dir := os.Getenv("ATTRIB_CACHE")
	shared := false
	if dir == "" {
		if base, err := os.UserCacheDir(); err == nil {
			dir = filepath.Join(base, "attrib")
		} else {
			dir, shared = filepath.Join(os.TempDir(), fmt.Sprintf("attrib-cache-%d", os.Getuid())), true
		}
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil && shared {
		err = ownedByUser(dir)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the cache folder: %w\nSet ATTRIB_CACHE to a folder that you can write", err)
	}
	return dir, nil
}

// DefaultOutDir is where results go unless the user says otherwise.
const DefaultOutDir = ".attrib"

// MakeOutDir makes the folder for results. The default one ignores itself in git.
func MakeOutDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make the output folder: %w\nChoose another with --out", err)
	}
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Stat(ignore); err != nil && filepath.Base(dir) == DefaultOutDir {
		return Write(ignore, []byte("*\n"))
	}
	return nil
}

// WriteUnique writes data under dir, with a name made of stem, a hash of data
// and ext, and returns the path. Saved runs name such files, so one is never
// replaced by other content.
func WriteUnique(dir, stem, ext string, data []byte) (string, error) {
	if err := MakeOutDir(dir); err != nil {
		return "", err
	}
	sum := sha256.Sum256(data)
	path := filepath.Join(dir, fmt.Sprintf("%s.%x%s", Name(stem), sum[:4], ext))
	return path, Write(path, data)
}
