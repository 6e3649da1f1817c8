package checkout

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func checkOut(t *testing.T, r *Repo, rev string) *Tree {
	t.Helper()
	return must(r.Checkout(t.Context(), must(r.Resolve(t.Context(), rev)).Hash, t.TempDir()))
}

func wantOutput(t *testing.T, dir, script, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(sh(t, dir, script)), " "); got != want {
		t.Errorf("%s gives %q, want %q", script, got, want)
	}
}

func TestTheUsersRepositoryIsUntouched(t *testing.T) {
	r := newRepo(t, `mkdir in out; echo old >in/a; echo far >out/b; save one; git tag -am tag v1; echo new >in/a; save two
		git worktree add -q ../theirs; git sparse-checkout set in; git config core.splitIndex true
		echo staged >in/a; git add in/a; echo dirty >in/a; echo untracked >in/u
		for hook in post-checkout post-index-change reference-transaction; do
			printf '#!/bin/sh\ntouch "%s"\n' "$(dirname "$PWD")/hook-ran" >.git/hooks/$hook; chmod +x .git/hooks/$hook
		done`)
	t.Setenv("GIT_DIR", filepath.Join(r.Root, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(r.Root, ".git", "index"))
	before := snapshot(filepath.Dir(r.Root))

	tree := checkOut(t, r, "HEAD~1")
	wantOutput(t, tree.Root, "cat in/* out/*; git describe --dirty; git rev-parse --abbrev-ref HEAD; git tag mine", "old far v1 HEAD")
	must(r.Dirty(t.Context()))
	lines := must(r.Diff(t.Context(), "v1", "", nil))
	if _, _, ok := lines.Map("out/b", 1); !ok {
		t.Error("a file outside the sparse checkout counts as deleted")
	}

	if after := snapshot(filepath.Dir(r.Root)); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestKindsOfRepository(t *testing.T) {
	const history = "echo old >a; save one; echo new >a; save two; "
	for name, script := range map[string]string{
		"linked worktree": history + "git worktree add -q ../linked; cd ../linked",
		"sha256":          "git init -q --object-format=sha256 ../s; cd ../s; " + history,
		"shallow":         "save zero; " + history + `git clone -q --depth 2 "file://$PWD" ../c; cd ../c`,
		"partial":         history + `git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" ../c; cd ../c`,
		"filter":          "git config filter.r.clean rev; git config filter.r.smudge rev; echo 'a filter=r' >.gitattributes; " + history,
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_NO_LAZY_FETCH", "0")
			wantOutput(t, checkOut(t, newRepo(t, script), "HEAD~1").Root, "cat a; git log --format=%s", "old one")
		})
	}
}

const withSubmodules = `up=$(dirname "$PWD")
	git init -q ../deep; (cd ../deep; echo deep >d; save d)
	git init -q ../lib; (cd ../lib; echo old >l; git submodule -q add "$up/deep" deep; save l)
	git submodule -q add "$up/lib" vendor/lib; git submodule -q update --init --recursive; save one
	(cd vendor/lib; printf 'above\nold\n' >l; save l2); save two
`

func TestSubmodulesNeedNoRemote(t *testing.T) {
	for name, script := range map[string]string{
		"in place": "",
		"unused":   "git submodule -q deinit -f vendor/lib",
		"removed":  "git rm -q vendor/lib; save three",
		"linked":   "git worktree add -q ../linked; cd ../linked",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, withSubmodules+"rm -rf ../lib ../deep\n"+script)
			wantOutput(t, checkOut(t, r, ":/one").Root, "cat vendor/lib/l vendor/lib/deep/d; git status --short", "old deep")
		})
	}
}

func TestSubmoduleThatIsMissing(t *testing.T) {
	r := newRepo(t, withSubmodules+`git -C vendor/lib push -q origin HEAD:refs/heads/next; git -C ../lib checkout -q next; git clone -q . ../c; cd ../c`)
	if tree := checkOut(t, r, "HEAD~1"); !slices.Equal(tree.Absent, []string{"vendor/lib"}) {
		t.Errorf("absent: %q", tree.Absent)
	}
	sh(t, r.Root, `git clone -q --depth 1 "file://$PWD/../lib" vendor/lib`)
	_, err := r.Checkout(t.Context(), must(r.Resolve(t.Context(), "HEAD~1")).Hash, t.TempDir())
	wantError(t, err, "submodule vendor/lib")
	_, fetch, _ := strings.Cut(err.Error(), "with: ")
	sh(t, r.Root, fetch)
	wantOutput(t, checkOut(t, r, "HEAD~1").Root, "cat vendor/lib/l", "old")
}

func TestOverlay(t *testing.T) {
	r := newRepo(t, `mkdir ../elsewhere was-dir; echo safe >../elsewhere/w; ln -s "$PWD/../elsewhere" bench; touch was-dir/x gone; echo old >lib; save one
		rm -r bench was-dir gone; mkdir bench; echo 'echo today' >bench/w; chmod +x bench/w; ln -s lib was-dir; echo new >lib`)
	tree := checkOut(t, r, "HEAD")
	if err := tree.Overlay([]string{"bench/w", "was-dir", "gone"}); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, tree.Root, "bench/w; cat was-dir; ls", "today old bench lib was-dir")
	wantOutput(t, r.Root, "cat ../elsewhere/w", "safe")
	wantError(t, tree.Overlay([]string{"../elsewhere/w"}), "outside the repository")
}

func TestInterruptedCheckout(t *testing.T) {
	r := newRepo(t, "save one")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Checkout(ctx, must(r.Head(t.Context())).Hash, t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
