package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A submodule is a commit's link to a commit of another repository.
type submodule struct {
	name   string // stays the same when the submodule is moved; may be empty
	path   string
	commit string
}

func submodules(ctx context.Context, g git, commit string) ([]submodule, error) {
	entries, err := g.records(ctx, "ls-tree", "-r", "-d", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	var modules []submodule
	for _, entry := range entries {
		if link, ok := strings.CutPrefix(entry, "160000 commit "); ok {
			hash, path, _ := strings.Cut(link, "\t")
			modules = append(modules, submodule{path: path, commit: hash})
		}
	}
	if len(modules) == 0 {
		return nil, nil
	}
	// A repository that was added by mistake has no entry in .gitmodules.
	settings, _ := g.records(ctx, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	names := map[string]string{}
	for _, setting := range settings {
		key, path, _ := strings.Cut(setting, "\n")
		names[path] = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
	}
	for i := range modules {
		modules[i].name = names[modules[i].path]
	}
	return modules, nil
}

var errAbsent = errors.New("the submodule is not checked out")

// holder finds a repository on this machine that has the submodule's commit:
// the one at today, its path in the user's working tree, or the one that
// parent keeps under its name, which outlives a move or a removal.
func (m submodule) holder(ctx context.Context, parent git, today string) (git, error) {
	var candidates []git
	if isRepository(today) {
		candidates = append(candidates, git{dir: today})
	}
	if filepath.IsLocal(m.name) {
		// A linked worktree has submodules of its own, and can use the main one's.
		for _, option := range []string{"--git-dir", "--git-common-dir"} {
			dir, err := parent.line(ctx, "rev-parse", option)
			if err != nil {
				return git{}, err
			}
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(parent.dir, dir)
			}
			dir = filepath.Join(dir, "modules", m.name)
			if _, err := os.Stat(dir); err == nil {
				// Git stops if the working tree that is configured there has gone.
				candidates = append(candidates, git{dir: dir}.with("GIT_DIR="+dir, "GIT_WORK_TREE="+dir))
			}
		}
	}
	for _, candidate := range candidates {
		if _, err := candidate.run(ctx, "cat-file", "-e", m.commit+"^{commit}"); !refused(err) {
			return candidate, err
		}
	}
	if !isRepository(today) {
		return git{}, errAbsent
	}
	remote := (&Repo{Root: today}).remotes(ctx)[0]
	return git{}, fmt.Errorf("its submodule %s is at %.10s, which your copy lacks.\nFetch it with: %s",
		m.path, m.commit, shellquote.Join("git", "-C", today, "fetch", remote, m.commit))
}
