package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/attrib/attrib/internal/host/proc"
)

// A Tree is a commit, checked out with a detached HEAD in a temporary folder.
//
// It is a repository of its own that borrows the user's objects, so git works
// in it. One made by "git worktree add" would be registered in the user's
// repository, where a killed run would leave it, and would share its refs,
// hooks and sparse patterns with the build.
type Tree struct {
	Root string // as long as every other Tree's

	// Absent lists the submodules left empty, because the user's checkout has
	// not got them either.
	Absent []string

	repo *Repo
	lock *flock.Flock
}

// lockName is held beside a Tree for as long as its process lives.
const lockName = "checkout.lock"

// Checkout makes a Tree of a commit, with its submodules. It lasts until Remove
// is called or the program ends.
func (r *Repo) Checkout(ctx context.Context, commit string) (*Tree, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	sweep(filepath.Dir(filepath.Dir(dir)))
	t := &Tree{Root: filepath.Join(dir, "tree"), repo: r, lock: flock.New(filepath.Join(dir, lockName))}
	if err = t.lock.Lock(); err == nil {
		err = t.fill(ctx, r.git(), commit, ".")
	}
	if err != nil {
		t.Remove()
		return nil, fmt.Errorf("cannot check out %.10s: %w", commit, err)
	}
	return t, nil
}

// Remove deletes the Tree.
func (t *Tree) Remove() {
	removeAll(t.Root)
	_ = t.lock.Close()
	removeAll(filepath.Dir(t.Root))
}

// sweep removes the Trees of runs that were killed together with their
// clean-up process, as by a power cut. A Tree is made after its lock is taken,
// so one whose lock is free has no owner.
func sweep(temp string) {
	trees, _ := fs.Glob(os.DirFS(temp), "attrib-*/[0-9]*/tree")
	for _, tree := range trees {
		dir := filepath.Join(temp, path.Dir(tree))
		if info, err := os.Lstat(filepath.Dir(dir)); err != nil || !info.IsDir() {
			continue
		}
		lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			removeAll(dir)
		}
	}
}

// removeAll also removes folders that a build made read-only. What is left is
// tried again when the program ends.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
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
	for _, name := range names {
		if err := overlay(root, filepath.Join(t.repo.Root, name), path.Clean(filepath.ToSlash(name))); err != nil {
			return fmt.Errorf("cannot lay %s over the checkout: %w", strconv.Quote(name), err)
		}
	}
	return nil
}

func overlay(root *os.Root, from, name string) error {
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
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = root.MkdirAll(path.Dir(name), 0o777)
	}
	if err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return root.Symlink(target, name)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return root.WriteFile(name, data, info.Mode().Perm())
}
