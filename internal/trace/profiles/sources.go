package profiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/files"
)

// maxSource keeps a profile from naming a huge file as its source.
const maxSource = 64 << 20

// Sources finds and reads the source files that a profile names.
type Sources struct {
	// moved are searched under ever shorter tails of a file's path. That can
	// find another file of the same name, so only a user may ask for it.
	moved []string
	dirs  []string
	lines map[string][]string
}

// NewSources returns Sources that look in dirs as well as at a file's own path.
func NewSources(dirs ...string) *Sources {
	return &Sources{dirs: dirs, lines: map[string][]string{}}
}

// SourcesOf returns the Sources of the profile at path, given the folders that
// the user named.
func SourcesOf(path string, named []string) *Sources {
	s := NewSources(named...)
	s.moved = named
	// attrib's own profiles have paths relative to the project that holds them.
	if dir := filepath.Dir(path); filepath.Base(dir) == files.DefaultOutDir {
		s.dirs = append(slices.Clip(named), filepath.Dir(dir))
	}
	return s
}

// Find returns where a source file is, or "".
func (s *Sources) Find(name string) string {
	var candidates []string
	if !filepath.IsAbs(name) {
		for _, dir := range s.dirs {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	candidates = append(candidates, name)
	for tail, more := filepath.ToSlash(name), true; more; _, tail, more = strings.Cut(tail, "/") {
		for _, dir := range s.moved {
			candidates = append(candidates, filepath.Join(dir, tail))
		}
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= maxSource {
			return path
		}
	}
	return ""
}

// Lines returns the lines of a source file, or nil if it is not found.
func (s *Sources) Lines(name string) []string {
	lines, ok := s.lines[name]
	if !ok {
		if data, err := files.ReadText(s.Find(name)); err == nil {
			for line := range strings.Lines(string(data)) {
				lines = append(lines, strings.TrimRight(line, "\r\n"))
			}
		}
		s.lines[name] = lines
	}
	return lines
}

// Line returns one line of a source file without its indentation, or "".
func (s *Sources) Line(name string, number int) string {
	lines := s.Lines(name)
	if number < 1 || number > len(lines) {
		return ""
	}
	return strings.TrimSpace(lines[number-1])
}

// Text returns the whole of a source file, or "".
func (s *Sources) Text(name string) string { return strings.Join(s.Lines(name), "\n") }
