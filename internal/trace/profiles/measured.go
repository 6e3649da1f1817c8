package profiles

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/host/files"
)

// sourcePrefix starts a comment with the hash of a file's text, a space and its
// name. pprof does not show comments that start with "#".
const sourcePrefix = "# source: "

// sourcesDir is the folder, beside a profile, that holds copies of its sources.
const sourcesDir = "sources"

// KeepSources records in p the text that was measured of each of the project's
// files, and copies that text under dir, where p is to be written. text returns
// "" for a file whose text is not known.
func KeepSources(dir string, p *profile.Profile, text func(file string) string) error {
	p.Comments = without(p.Comments, sourcePrefix)
	if err := files.MakeOutDir(dir); err != nil {
		return err
	}
	for _, name := range sourceNames(p) {
		measured := text(name)
		if measured == "" {
			continue
		}
		hash := hashOf(measured)
		p.Comments = append(p.Comments, sourcePrefix+hash+" "+name)
		path := copyPath(dir, name, hash)
		// Most files are the same from one profile to the next.
		if holds(path, hash) {
			continue
		}
		if err := files.Write(path, []byte(measured)); err != nil {
			return err
		}
	}
	return nil
}

// sourceNames returns the files that a profile names, in order.
func sourceNames(p *profile.Profile) []string {
	var names []string
	for _, f := range p.Function {
		if f.Filename != "" {
			names = append(names, f.Filename)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A Currency says how the text of a source file stands to the text that was measured.
type Currency int

// The currencies.
const (
	Current  Currency = iota // the file is as it was measured, as far as is known
	Kept                     // it has changed or is gone, but there is a copy
	Lost                     // it has changed, and there is no copy
	Doubtful                 // it is newer than a profile that has no record of its text
)

// A Source is where to read one of a profile's files. Path is empty if there is no such place.
type Source struct {
	Path     string
	Currency Currency
}

// Measured finds the text that was measured of each file of p, which was read from path.
func (s *Sources) Measured(p *profile.Profile, path string) map[string]Source {
	hashes, found := sourceHashes(p), map[string]Source{}
	for _, name := range sourceNames(p) {
		today, hash := s.Find(name), hashes[name]
		kept := copyPath(filepath.Dir(path), name, hash)
		switch {
		case hash == "" && newer(today, path):
			found[name] = Source{today, Doubtful}
		case hash == "" || holds(today, hash):
			found[name] = Source{today, Current}
		case holds(kept, hash):
			found[name] = Source{kept, Kept}
		case today != "":
			found[name] = Source{"", Lost}
		}
	}
	return found
}

// sourceHashes returns what KeepSources recorded, by file. Of a difference of
// two such profiles it gives the newer one's, whose comments come first.
func sourceHashes(p *profile.Profile) map[string]string {
	hashes := map[string]string{}
	for _, comment := range slices.Backward(p.Comments) {
		if entry, found := strings.CutPrefix(comment, sourcePrefix); found {
			hash, name, _ := strings.Cut(entry, " ")
			hashes[name] = hash
		}
	}
	return hashes
}

// holds reports whether the file at path has the text with this hash.
func holds(path, hash string) bool {
	text, err := files.ReadText(path)
	return err == nil && hashOf(string(text)) == hash
}

func newer(path, than string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(than)
	return errA == nil && errB == nil && a.ModTime().After(b.ModTime())
}

// copyPath ends in .txt, so that no build or test takes the copy for a source.
func copyPath(dir, name, hash string) string {
	return filepath.Join(dir, sourcesDir, files.Name(name+"."+hash)+".txt")
}

// hashOf ignores the line endings, which a checkout on another system may change.
func hashOf(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return fmt.Sprintf("%x", sum[:6])
}
