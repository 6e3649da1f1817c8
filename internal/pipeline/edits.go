package pipeline

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/judge/explain"
)

// edits returns what git knows of the edits between two builds. was is nil for a saved run.
func (m *measurement) edits(ctx context.Context, was, now *backend.Backend) explain.Input {
	today := func(file string) string {
		text, _ := files.ReadText(filepath.Join(now.Program.Root(), file))
		return string(text)
	}
	in := explain.Input{Source: today}
	repo := m.project.Builder.Repo
	if repo == nil {
		return in
	}
	commit, laid, err := m.baselineTree(ctx, was)
	if commit == "" && err == nil {
		return in
	}
	var lines *checkout.LineMap
	if err == nil {
		lines, err = repo.Diff(ctx, commit, now.Program.Commit, laid)
	}
	if err != nil {
		m.log.Warn("lines are matched by number, since git cannot follow them: %v", err)
		return in
	}
	in.Lines = lines
	if now.Program.Commit != "" {
		in.Source = func(file string) string {
			if slices.Contains(laid, file) {
				return today(file)
			}
			text, _ := repo.Text(ctx, now.Program.Commit, file)
			return text
		}
	}
	return in
}

// baselineTree returns the commit that the other side was built from, or "" if
// that is not known, and the files of the working tree that were laid over it.
func (m *measurement) baselineTree(ctx context.Context, was *backend.Backend) (commit string, laid []string, err error) {
	builder := m.project.Builder
	if was != nil && was.Program.Commit != "" {
		if !was.Program.OwnHarness() {
			laid, err = builder.Laid(ctx, m.project.parts[was].entry.Recipe)
		}
		return was.Program.Commit, laid, err
	}
	saved := m.paired.Other.Saved
	if was != nil || saved == nil || saved.Header["dirty"] != false {
		return "", nil, nil
	}
	named, _ := saved.Header["commit"].(string)
	if named == "" {
		return "", nil, nil
	}
	// The file may name anything, or a commit of another repository.
	found, err := builder.Repo.Resolve(ctx, named)
	return found.Hash, nil, err
}
