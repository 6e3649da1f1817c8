package checkout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A Tree is a commit, checked out with a detached HEAD in a folder of the caller's.
//
// It is a repository of its own that borrows the user's objects, so git works
// in it. One made by "git worktree add" would be registered in the user's
// repository, where a killed run would leave it, and would share its refs,
// hooks and sparse patterns with the build.
type Tree struct {
	Root string

	// Absent lists the submodules left empty, because the user's checkout has
	// not got them either.
	Absent []string

	repo *Repo
}

// Checkout writes a commit, with its submodules, into the folder root.
func (r *Repo) Checkout(ctx context.Context, commit, root string) (*Tree, error) {
	t := &Tree{Root: root, repo: r}
	if err := t.fill(ctx, r.git(), commit, "."); err != nil {
		return nil, fmt.Errorf("cannot check out %.10s: %w", commit, err)
	}
	return t, nil
}

// fill checks out a commit of source at a path in the Tree.
func (t *Tree) fill(ctx context.Context, source git, commit, at string) error {
	dir := filepath.Join(t.Root, at)
	if err := borrow(ctx, source, commit, dir); err != nil {
		return err
	}
	// The user's repository writes the files, so that its filters and line
	// endings apply, and a partial clone gets the contents that it lacks.
	gitDir, err := source.line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	writer := git{dir: dir}.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, ".git", "index"))
	if _, err := writer.run(ctx, "-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	modules, err := submodules(ctx, source, commit)
	if err != nil {
		return err
	}
	for _, module := range modules {
		inner := path.Join(at, module.path)
		holder, err := module.holder(ctx, source, filepath.Join(t.repo.Root, inner))
		if errors.Is(err, errAbsent) {
			t.Absent = append(t.Absent, inner)
			continue
		}
		if err == nil {
			err = t.fill(ctx, holder, module.commit, inner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// borrow makes dir a repository at commit that reads source's objects. It gets
// the tags too, for builds that run git describe.
func borrow(ctx context.Context, source git, commit, dir string) error {
	objects, err := source.gitPath(ctx, "objects")
	if err != nil {
		return err
	}
	shallowFile, err := source.gitPath(ctx, "shallow")
	if err != nil {
		return err
	}
	tags, err := source.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return err
	}
	config := "[core]\n\trepositoryformatversion = 0\n"
	if len(commit) == 64 {
		config = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	contents := map[string]string{
		"HEAD": commit + "\n", "config": config, "packed-refs": tags,
		"objects/info/alternates": quote(objects) + "\n",
	}
	if shallow, err := os.ReadFile(shallowFile); err == nil {
		contents["shallow"] = string(shallow)
	}
	for _, folder := range []string{"objects/info", "refs"} {
		if err := os.MkdirAll(filepath.Join(dir, ".git", folder), 0o777); err != nil {
			return err
		}
	}
	for name, text := range contents {
		if err := os.WriteFile(filepath.Join(dir, ".git", name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// quote writes a path as git reads it in a list of object folders.
func quote(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
}

// Overlay copies files of the user's working tree into the Tree, in place of
// whatever the commit has there. One that the working tree lacks is removed.
func (t *Tree) Overlay(names []string) error {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	// All go before any comes, since a file may take the place of a folder.
	for _, step := range []func(root *os.Root, name string) error{remove, t.copyIn} {
		for _, name := range names {
			if err := step(root, path.Clean(filepath.ToSlash(name))); err != nil {
				return fmt.Errorf("cannot lay %s over the checkout: %w", strconv.Quote(name), err)
			}
		}
	}
	return nil
}

// remove removes a file, whatever stands in the way to it, and the folders that it leaves empty.
func remove(root *os.Root, name string) error {
	if !filepath.IsLocal(name) {
		return errors.New("it is outside the repository")
	}
	// The commit may have a file, or a link to anywhere, in place of a folder.
	for i, c := range name {
		if c != '/' {
			continue
		}
		if info, err := root.Lstat(name[:i]); err == nil && !info.IsDir() {
			if err := root.Remove(name[:i]); err != nil {
				return err
			}
		}
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if root.Remove(dir) != nil {
			break
		}
	}
	return nil
}

func (t *Tree) copyIn(root *os.Root, name string) error {
	from := filepath.Join(t.repo.Root, name)
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return err
	}
	isLink := info.Mode()&fs.ModeSymlink != 0
	if !isLink && !info.Mode().IsRegular() {
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if isLink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	}
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrPermission) {
		return nil // No build could read it either.
	}
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
