package job

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/profile"
	"github.com/attrib/attrib/store"
)

// Profile returns a side's profile, or nil if its engine gives none.
func (j *Job) Profile(s *Side) *pprof.Profile {
	if !s.Counted() || s.Tree == nil {
		return nil
	}
	if s.profile == nil {
		s.profile = s.Tree.Profile(calltree.Options{Symbols: &j.symbols, Path: s.Backend.SourcePath})
		s.profile.Comments = append(s.profile.Comments, fmt.Sprintf("%s (%s): totals over %d calls", s.Key(), s.Backend.Name, s.Calls))
	}
	return s.profile
}

func (m *measurement) stem(s *Side) string {
	if len(m.base.Backends) > 1 {
		return s.Key() + "." + s.Backend.Name
	}
	return s.Key()
}

func (m *measurement) writeProfiles(outcomes []Outcome) (err error) {
	if len(outcomes) > 1 {
		m.Log.Begin("writing profiles", len(outcomes))
	}
	for _, o := range outcomes {
		for _, s := range o.sides() {
			p := m.Profile(s)
			if p == nil {
				continue
			}
			stem := m.stem(s)
			if s == o.Was {
				stem += ".was"
			}
			if s.ProfilePath, err = profiles.Save(m.OutDir, stem, p); err != nil {
				s.ProfilePath = ""
				return err
			}
			if len(outcomes) > 1 {
				s.profile = nil // thousands would not fit in memory
			}
		}
		m.Log.Step()
	}
	return nil
}

// explain gives each comparison that moved its lines, functions and differential profile.
func (m *measurement) explain(ctx context.Context, run *store.Run) (failure error) {
	outcomes := map[string]Outcome{}
	for _, o := range m.outcomes {
		outcomes[caseKey(o.Now.Backend.Name, o.Now.Key())] = o
	}
	sources := map[[2]*measure.Backend]explain.Input{}
	var suspects []suspect
	saved := m.savedCases()
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		o, found := outcomes[caseKey(c.Backend, c.Key)]
		if !found || !c.Moved() || ctx.Err() != nil {
			continue
		}
		var was explain.Side
		builds := [2]*measure.Backend{nil, o.Now.Backend}
		if o.Was != nil {
			was, builds[0] = m.explained(o.Was), o.Was.Backend
		} else if was = savedSide(saved[caseKey(c.Backend, c.Key)]); was.Profile == nil {
			noteSavedLayout(c)
		}
		if was.Profile == nil || m.Profile(o.Now) == nil {
			continue
		}
		in, known := sources[builds]
		if !known {
			in = m.sources(ctx, builds[0], builds[1])
			sources[builds] = in
		}
		in.Was, in.Now = was, m.explained(o.Now)
		result, err := explain.Explain(in)
		if err == nil {
			result.Fill(c)
			if result.MayBeLayout() {
				suspects = append(suspects, suspect{c, o, result})
			}
			c.Profile, err = m.writeDifference(result, in, m.stem(o.Now))
		}
		if failure = cmp.Or(failure, err); len(m.outcomes) > 1 {
			for _, s := range o.sides() {
				s.profile = nil
			}
		}
	}
	m.testLayout(ctx, suspects)
	return failure
}

func (m *measurement) explained(s *Side) explain.Side {
	called := map[string]float64{}
	for name, n := range s.CallCounts() {
		called[name] = float64(n)
	}
	return explain.Side{Profile: m.Profile(s), Calls: s.Calls, Called: called}
}

// sources returns what git knows of the edits between two builds. was is nil
// for a saved run.
func (m *measurement) sources(ctx context.Context, was, now *measure.Backend) (in explain.Input) {
	repo := m.Builder.Repo
	in.Source = func(file string) string {
		text, _ := files.ReadText(filepath.Join(now.Root(), file))
		return string(text)
	}
	var commit string
	var laid []string
	var err error
	switch {
	case was == nil && m.Saved.Header["dirty"] == false:
		commit, _ = m.Saved.Header["commit"].(string)
	case was != nil && was.Commit != "":
		commit = was.Commit
		laid, err = m.Builder.Laid(ctx, m.parts[was].Recipe)
	}
	if repo == nil || commit == "" {
		return in
	}
	if was == nil {
		// The file may name anything, or a commit of another repository.
		var found checkout.Commit
		found, err = repo.Resolve(ctx, commit)
		commit = found.Hash
	}
	var lines *checkout.LineMap
	if err == nil {
		lines, err = repo.Diff(ctx, commit, now.Commit, laid)
	}
	if err != nil {
		m.Log.Warn("lines are matched by number, since git cannot follow them: %v", err)
		return in
	}
	in.Lines = lines
	if today := in.Source; now.Commit != "" {
		harness := "\x00" + strings.Join(laid, "\x00") + "\x00"
		in.Source = func(file string) string {
			if strings.Contains(harness, "\x00"+file+"\x00") {
				return today(file)
			}
			text, _ := repo.Text(ctx, now.Commit, file)
			return text
		}
	}
	return in
}

func (m *measurement) writeDifference(result *explain.Result, in explain.Input, stem string) (string, error) {
	if m.Profiles == NoCases {
		return "", nil
	}
	difference, err := profile.Diff(result.Align(in))
	if err != nil {
		return "", err
	}
	path, err := profiles.Save(m.OutDir, stem+".diff", difference)
	if _, statErr := os.Stat(path); statErr != nil {
		path = ""
	}
	return path, err
}
