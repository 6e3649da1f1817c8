package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Errors that callers may take as a state of affairs rather than a failure.
var (
	ErrNoRepository = errors.New("not in a git repository")
	ErrNoCommits    = errors.New("has no commits yet")
)

// A Repo is a repository with a working tree.
type Repo struct {
	Root string // the top of the working tree: absolute, with links resolved
}

func (r *Repo) git() git { return git{dir: r.Root} }

// Find returns the repository that holds dir. If there is none, or git is not
// installed, the error wraps ErrNoRepository.
func Find(ctx context.Context, dir string) (*Repo, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	root, err := git{dir: dir}.line(ctx, "rev-parse", "--show-toplevel")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("git is not installed, so %s counts as %w", dir, ErrNoRepository)
	case refused(err) && (strings.Contains(err.Error(), "not a git repository") || strings.Contains(err.Error(), "in a work tree")):
		return nil, fmt.Errorf("%s is %w", dir, ErrNoRepository)
	case err != nil:
		return nil, err
	}
	return &Repo{Root: filepath.FromSlash(root)}, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Rel returns an existing file's or folder's path from the root; the root's own is ".".
func (r *Repo) Rel(path string) (string, error) {
	resolved, err := realPath(path)
	if err != nil {
		return "", err
	}
	rel, err := filepath.Rel(r.Root, resolved)
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the repository %s", path, r.Root)
	}
	return filepath.ToSlash(rel), nil
}

// Dirty reports whether the working tree differs from HEAD: by a change,
// staged or not, or by a file that is neither tracked nor ignored, here or in a
// submodule.
func (r *Repo) Dirty(ctx context.Context) (bool, error) {
	out, err := r.git().run(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	return out != "", err
}

// Files lists the files and links under dir that git tracks or would track,
// those of submodules and nested repositories included. The paths are sorted,
// and start at dir. A tracked file that is not on the disk is left out.
func Files(ctx context.Context, dir string) ([]string, error) {
	if _, err := Find(ctx, dir); err != nil {
		return nil, err
	}
	names, err := git{dir: dir}.records(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	var found []string
	for _, name := range names {
		name = strings.TrimSuffix(name, "/")
		path := filepath.Join(dir, name)
		switch info, err := os.Lstat(path); {
		case err != nil:
		case !info.IsDir():
			found = append(found, name)
		case name != "." && isRepository(path):
			inner, err := Files(ctx, path)
			if err != nil && !errors.Is(err, ErrNoRepository) {
				return nil, err
			}
			for _, file := range inner {
				found = append(found, name+"/"+file)
			}
		}
	}
	// A file in conflict is listed once for each side.
	slices.Sort(found)
	return slices.Compact(found), nil
}

// Ignored lists what git ignores in the working tree. A folder that is ignored as a whole stands for all in it.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	names, err := r.git().records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	modules, err := r.git().records(ctx, "ls-files", "-z", "--stage")
	for _, entry := range modules {
		_, name, _ := strings.Cut(entry, "\t")
		inner := &Repo{Root: filepath.Join(r.Root, name)}
		if !strings.HasPrefix(entry, "160000 ") || !isRepository(inner.Root) {
			continue
		}
		ignored, err := inner.Ignored(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range ignored {
			names = append(names, name+"/"+file)
		}
	}
	return names, err
}

// Ignores reports whether git ignores a folder.
func (r *Repo) Ignores(ctx context.Context, dir string) bool {
	_, err := git{dir: dir}.run(ctx, "check-ignore", "--quiet", ".")
	return dir != r.Root && err == nil
}

// Sparse lists the tracked files that a sparse checkout leaves off the disk.
func (r *Repo) Sparse(ctx context.Context) ([]string, error) {
	entries, err := r.git().records(ctx, "ls-files", "-z", "-t")
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry, "S "); ok {
			names = append(names, name)
		}
	}
	return names, err
}

func isRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// gitPath returns where the repository keeps one of its own files.
func (g git) gitPath(ctx context.Context, name string) (string, error) {
	path, err := g.line(ctx, "rev-parse", "--git-path", name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.dir, path)
	}
	return path, err
}
