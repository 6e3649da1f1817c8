package history

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/store"
)

// questionsKey is the key of a document's header under which it lists the questions that it answers.
// A question is a hash of one case, of how it is measured, and of any commit that it is compared with.
const questionsKey = "answers"

// A folder keeps run documents, each named COMMIT.HASH.json, where HASH is of its questions.
// Runs that share one write the same file only with the same answers, so they need no lock.
// A nil folder keeps nothing.
type folder struct {
	dir   string
	log   backend.Log
	files map[string][]string // the names of those that were there at the start, by commit
	err   error               // the first write that failed
}

// openFolder makes sure that the folder can be written, before anything is measured.
func openFolder(dir string, log backend.Log) (*folder, error) {
	entries, err := writableEntries(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as the store: %w\nGive --store a folder that you can write", dir, err)
	}
	f := &folder{dir: dir, log: log, files: map[string][]string{}}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".json" {
			commit, _, _ := strings.Cut(name, ".")
			f.files[commit] = append(f.files[commit], name)
		}
	}
	return f, nil
}

func writableEntries(dir string) ([]os.DirEntry, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Remove(probe.Name()), probe.Close()); err != nil {
		return nil, err
	}
	return os.ReadDir(dir)
}

// answers returns the newest document that answers each question about a commit.
func (f *folder) answers(commit string) map[string]*store.Run {
	newest := map[string]*store.Run{}
	if f == nil {
		return newest
	}
	for _, name := range f.files[commit] {
		run, err := store.ReadFile(filepath.Join(f.dir, name))
		if err != nil {
			f.log.Warn("a file of the store is passed over: %v", err)
			continue
		}
		recalled(run)
		questions, _ := run.Header[questionsKey].([]any)
		for _, value := range questions {
			question, _ := value.(string)
			if known := newest[question]; known == nil || run.Saved.After(known.Saved) {
				newest[question] = run
			}
		}
	}
	return newest
}

// recalled marks a document's counts as remembered, and drops the paths of profiles that are gone.
func recalled(run *store.Run) {
	for i := range run.Cases {
		run.Cases[i].Remembered = run.Cases[i].Error == ""
	}
	for i := range run.Comparisons {
		if _, err := os.Stat(run.Comparisons[i].Profile); err != nil {
			run.Comparisons[i].Profile = ""
		}
	}
}

// keep saves a document as the answer to some questions. A failure does not stop the history, which reports it at the end.
func (f *folder) keep(commit string, questions []string, run *store.Run) {
	if f == nil || len(questions) == 0 {
		return
	}
	questions = slices.Sorted(slices.Values(questions))
	run.Header[questionsKey] = questions
	name := fmt.Sprintf("%s.%.12s.json", commit, cache.Key(questions...))
	f.err = cmp.Or(f.err, store.WriteFile(filepath.Join(f.dir, name), run))
}

func (f *folder) failure() error {
	if f == nil || f.err == nil {
		return nil
	}
	return fmt.Errorf("the store lacks some of these results: %w", f.err)
}
