package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/host/files"
)

// A commitFile names one file as a commit has it.
type commitFile struct{ commit, file string }

// measuredText returns a reader of the project's files as a side was built
// from them. It gives "" for a file whose text is not known.
func (m *measurement) measuredText(ctx context.Context, s *Side) func(file string) string {
	p, b := m.project, s.Target.Backend
	commit := b.Program.Commit
	if p.texts == nil {
		p.texts = map[commitFile]string{}
	}
	var laid []string
	if commit != "" {
		_, laid, _ = m.baselineTree(ctx, b)
	}
	return func(file string) string {
		switch {
		case !filepath.IsLocal(file):
			return ""
		case commit == "" && s.Baseline:
			// Nothing is known of the sources of a baseline that came as a program.
			return ""
		case commit == "" || slices.Contains(laid, file):
			// The time of the run is in whole seconds.
			return textUnlessNewer(filepath.Join(b.Program.Root(), file), m.header.Saved.Add(time.Second))
		}
		key := commitFile{commit, file}
		if _, known := p.texts[key]; !known {
			p.texts[key], _ = p.Builder.Repo.Text(ctx, commit, file)
		}
		return p.texts[key]
	}
}

// textUnlessNewer gives "" for a file that was edited while the cases were being measured.
func textUnlessNewer(path string, began time.Time) string {
	info, err := os.Stat(path)
	if err != nil || info.ModTime().After(began) && info.ModTime().Before(time.Now()) {
		return ""
	}
	text, _ := files.ReadText(path)
	return string(text)
}
