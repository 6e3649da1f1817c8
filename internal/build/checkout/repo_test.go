package checkout

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/testenv"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "protocol.file.allow", "GIT_CONFIG_VALUE_0": "always",
	} {
		_ = os.Setenv(name, value)
	}
	defer proc.Cleanup()
	m.Run()
}

// sh runs a script in dir, in which "save MESSAGE" commits everything.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `save() { git add -A; git commit -q --allow-empty -m "$1"; }`+"\n"+script)
	cmd.Dir, cmd.Env = dir, Environ()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newRepo runs a script in a new repository, and opens the one where it ends.
func newRepo(t *testing.T, script string) *Repo {
	t.Helper()
	testenv.Need(t, "git")
	dir := sh(t, t.TempDir(), "{ git init -q -b main 'a \"répo\":'; cd a*\n"+script+"\n} >&2; pwd")
	return must(Find(t.Context(), dir))
}

// snapshot describes every file under dir, those of git included.
func snapshot(dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			data, _ := os.ReadFile(name)
			fmt.Fprintf(&all, "%s %x\n", name, sha256.Sum256(data))
		}
		return nil
	})
	return all.String()
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error %v, want one with %q", err, text)
	}
}

func TestNoRepositoryOrCommits(t *testing.T) {
	r := newRepo(t, "")
	if _, err := Find(t.Context(), filepath.Dir(r.Root)); !errors.Is(err, ErrNoRepository) {
		t.Errorf("outside a repository: %v", err)
	}
	if _, err := r.Resolve(t.Context(), "main"); !errors.Is(err, ErrNoCommits) {
		t.Errorf("before the first commit: %v", err)
	}
}

func TestFilesAndDirty(t *testing.T) {
	r := newRepo(t, `git init -q ../lib; (cd ../lib; touch l.c; save l)
		mkdir src; touch top src/a.c src/gone.c; echo '*.o' >.gitignore; git submodule -q add "$PWD/../lib" src/lib; save one; touch src/a.o`)
	if must(r.Dirty(t.Context())) {
		t.Error("an ignored file makes the tree dirty")
	}
	sh(t, r.Root, "touch src/lib/new.c")
	if !must(r.Dirty(t.Context())) {
		t.Error("a new file in a submodule leaves the tree clean")
	}
	sh(t, r.Root, "rm src/gone.c; touch 'src/é b.c'; ln -s lib src/link")
	got := must(Files(t.Context(), filepath.Join(r.Root, "src")))
	if want := []string{"a.c", "lib/l.c", "lib/new.c", "link", "é b.c"}; !slices.Equal(got, want) {
		t.Errorf("files %q, want %q", got, want)
	}
	if rel := must(r.Rel(filepath.Join(r.Root, "src", "link"))); rel != "src/lib" {
		t.Errorf("Rel gives %q", rel)
	}
}

func TestResolve(t *testing.T) {
	r := newRepo(t, "touch main; save one; git tag -am tag v1; git checkout -qb side; save two; git checkout -q main; save three")
	for rev, want := range map[string]string{"main": "three", "v1": "one", "HEAD~": "one", ":/two": "two", "side...": "one"} {
		if got := must(r.Resolve(t.Context(), rev)); got.Subject != want {
			t.Errorf("%s is %q, want %q", rev, got.Subject, want)
		}
	}
	for rev, want := range map[string]string{
		"mian": "unknown commit", "HEAD~5": "no such ancestor", "--all": "not a commit", "": "not a commit",
		"HEAD:main": "unknown commit", "v1..main": "unknown commit", strings.Repeat("a", 40): "unknown commit",
	} {
		_, err := r.Resolve(t.Context(), rev)
		wantError(t, err, want)
	}
}

func TestShallowCloneGetsAFetchThatWorks(t *testing.T) {
	origin := newRepo(t, "save one; git tag v1.0; git tag first; git checkout -qb side; save two; git checkout -q main; save three; save four")
	side := sh(t, origin.Root, "git rev-parse side")
	for rev, want := range map[string]string{
		"HEAD~2": "one", "HEAD^": "three", "side": "two", "origin/side~1": "one", "v1.0": "one", "first": "one", side: "two", side[:8]: "two",
	} {
		dir := t.TempDir()
		sh(t, origin.Root, `git clone -q --depth 1 "file://$PWD" `+dir)
		r := must(Find(t.Context(), dir))
		_, err := r.Resolve(t.Context(), rev)
		wantError(t, err, "shallow clone")
		_, fetch, _ := strings.Cut(err.Error(), "with: ")
		sh(t, dir, fetch)
		if got := must(r.Resolve(t.Context(), rev)); got.Subject != want {
			t.Errorf("after %s, %s is %q, want %q", fetch, rev, got.Subject, want)
		}
	}
}

func TestBetween(t *testing.T) {
	r := newRepo(t, "save good; git tag good; git checkout -qb side; save a; git checkout -q main; save b; git merge -qm merge side")
	at := func(rev string) Commit { return must(r.Resolve(t.Context(), rev)) }
	got := must(r.Between(t.Context(), at("good"), at("main")))
	if len(got) != 3 || got[2].Subject != "merge" || len(got[2].Parents) != 2 {
		t.Errorf("commits %+v", got)
	}
	_, err := r.Between(t.Context(), at("main"), at("good"))
	wantError(t, err, "must be the older")
	_, err = r.Between(t.Context(), at("side"), at("main^"))
	wantError(t, err, "merge base")
}
