package checkout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A Commit is one commit of a Repo.
type Commit struct {
	Hash    string
	Parents []string
	Author  string
	Date    string // when it was written, as 2026-12-25
	Subject string
}

// Short returns the start of the hash.
func (c Commit) Short() string { return c.Hash[:min(len(c.Hash), 10)] }

func (r *Repo) commits(ctx context.Context, args ...string) ([]Commit, error) {
	args = slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--date=short", "--format=%H%x00%P%x00%an%x00%ad%x00%s"}, args, []string{"--"})
	out, err := r.git().run(ctx, args...)
	var commits []Commit
	for line := range strings.SplitSeq(out, "\n") {
		if f := strings.Split(line, "\x00"); len(f) == 5 {
			commits = append(commits, Commit{Hash: f[0], Parents: strings.Fields(f[1]), Author: f[2], Date: f[3], Subject: f[4]})
		}
	}
	return commits, err
}

// Head returns the commit that is checked out. Before the first commit, the
// error wraps ErrNoCommits.
func (r *Repo) Head(ctx context.Context) (Commit, error) { return r.Resolve(ctx, "HEAD") }

// Resolve returns the commit that rev names, in any way that git knows;
// A...B is the merge base of A and B.
func (r *Repo) Resolve(ctx context.Context, rev string) (Commit, error) {
	hash, err := r.hash(ctx, rev)
	if err != nil {
		return Commit{}, err
	}
	commits, err := r.commits(ctx, "-1", hash)
	if err != nil {
		return Commit{}, err
	}
	return commits[0], nil
}

func (r *Repo) hash(ctx context.Context, rev string) (string, error) {
	if rev == "" || rev[0] == '-' || rev[0] == '^' {
		return "", fmt.Errorf("%q is not a commit.\nGive a branch, a tag, a hash, or something like HEAD~1", rev)
	}
	if a, b, ok := strings.Cut(rev, "..."); ok && rev[0] != ':' {
		return r.mergeBase(ctx, a, b)
	}
	// In two steps, because a suffix would become part of the text in :/text.
	hash, err := r.git().line(ctx, "rev-parse", "--verify", "--quiet", rev)
	if err == nil {
		hash, err = r.git().line(ctx, "rev-parse", "--verify", "--quiet", hash+"^{commit}")
	}
	if refused(err) {
		err = r.unknown(ctx, rev)
	}
	return hash, err
}

func (r *Repo) mergeBase(ctx context.Context, a, b string) (string, error) {
	args := []string{"merge-base"}
	for _, rev := range []string{a, b} {
		if rev == "" {
			rev = "HEAD"
		}
		hash, err := r.hash(ctx, rev)
		if err != nil {
			return "", err
		}
		args = append(args, hash)
	}
	hash, err := r.git().line(ctx, args...)
	switch {
	case refused(err) && r.shallow(ctx):
		err = fmt.Errorf("the merge base %s...%s is not in this shallow clone.\n%s", a, b, r.unshallow(ctx))
	case refused(err):
		err = fmt.Errorf("%s...%s names no commit, because the two share no history", a, b)
	}
	return hash, err
}

func (r *Repo) shallow(ctx context.Context) bool {
	out, _ := r.git().line(ctx, "rev-parse", "--is-shallow-repository")
	return out == "true"
}

// remotes returns the remotes' names, the likeliest first. It is never empty.
func (r *Repo) remotes(ctx context.Context) []string {
	out, _ := r.git().run(ctx, "remote")
	names := strings.Fields(out)
	if len(names) == 0 || slices.Contains(names, "origin") {
		names = append([]string{"origin"}, names...)
	}
	return names
}

func (r *Repo) unshallow(ctx context.Context) string {
	return "Get the whole history with: " + shellquote.Join("git", "fetch", "--unshallow", r.remotes(ctx)[0])
}

var (
	ancestry = regexp.MustCompile(`^(.*?)((?:[~^]\d{0,6})*)$`)
	oneStep  = regexp.MustCompile(`[~^]\d*`)
	hexName  = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// unknown explains why rev names no commit, and how to get it.
func (r *Repo) unknown(ctx context.Context, rev string) error {
	exists := func(rev string) bool {
		_, err := r.git().run(ctx, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
		return err == nil
	}
	if some, err := r.git().run(ctx, "rev-list", "-1", "--all"); err != nil {
		return err
	} else if some == "" || rev == "HEAD" {
		return fmt.Errorf("%s %w.\nCommit the version to compare with first", r.Root, ErrNoCommits)
	}
	name, steps := rev, ""
	if parts := ancestry.FindStringSubmatch(rev); parts != nil {
		name, steps = parts[1], parts[2]
	}
	remotes := r.remotes(ctx)
	for _, remote := range remotes {
		if !exists(name) && exists(remote+"/"+name) {
			return fmt.Errorf("unknown commit %q: there is no local branch %s.\nUse %s", rev, name, remote+"/"+rev)
		}
	}
	switch {
	case r.shallow(ctx):
		fetch := fetchCommand(name, generations(steps), exists(name), remotes)
		return fmt.Errorf("commit %q is not in this shallow clone.\nFetch it with: %s", rev, shellquote.Join(fetch...))
	case exists(name):
		return fmt.Errorf("unknown commit %q: %s has no such ancestor.\nSee: %s", rev, name, shellquote.Join("git", "log", "--oneline", name))
	}
	return fmt.Errorf("unknown commit %q in %s.\nGive a branch, a tag or a hash; if it is only on a remote, run git fetch first", rev, r.Root)
}

// generations counts how far back steps such as ~2^ go.
func generations(steps string) int {
	total := 0
	for _, step := range oneStep.FindAllString(steps, -1) {
		n, err := strconv.Atoi(step[1:])
		if err != nil || step[0] == '^' {
			n = 1
		}
		total += n
	}
	return total
}

// fetchCommand returns a command after which a shallow clone knows the commit
// that lies back generations before name.
func fetchCommand(name string, back int, known bool, remotes []string) []string {
	remote, depth := remotes[0], "--depth="+strconv.Itoa(back+1)
	switch {
	case known:
		return []string{"git", "fetch", "--deepen=" + strconv.Itoa(max(back, 1)), remote}
	case hexName.MatchString(name) && (len(name) == 40 || len(name) == 64):
		return []string{"git", "fetch", depth, remote, name}
	case hexName.MatchString(name):
		// A server does not look up part of a hash, and it may be on any branch.
		return []string{"git", "fetch", "--unshallow", remote, "+refs/heads/*:refs/remotes/" + remote + "/*"}
	}
	for _, remote := range remotes {
		if branch, ok := strings.CutPrefix(name, remote+"/"); ok {
			return []string{"git", "fetch", depth, remote, branch + ":refs/remotes/" + name}
		}
	}
	if tagLike.MatchString(name) {
		return []string{"git", "fetch", depth, remote, "tag", name}
	}
	return []string{"git", "fetch", depth, remote, name + ":" + name}
}

// tagLike matches version numbers. Only the server knows whether a name is a
// tag; one that is fetched as a branch still resolves.
var tagLike = regexp.MustCompile(`^v?\d+(\.\d+)+$`)

// Between returns the commits that bad has and good lacks, each after its
// parents, so that bad is the last. Good must be an ancestor of bad.
func (r *Repo) Between(ctx context.Context, good, bad Commit) ([]Commit, error) {
	_, err := r.git().run(ctx, "merge-base", "--is-ancestor", good.Hash, bad.Hash)
	switch {
	case err == nil:
		return r.commits(ctx, "--topo-order", "--reverse", bad.Hash, "^"+good.Hash)
	case !refused(err):
		return nil, err
	case r.shallow(ctx):
		return nil, fmt.Errorf("this shallow clone has no history from %s to %s.\n%s", good.Short(), bad.Short(), r.unshallow(ctx))
	}
	if _, err := r.git().run(ctx, "merge-base", "--is-ancestor", bad.Hash, good.Hash); err == nil {
		return nil, fmt.Errorf("%s comes after %s.\nThe commit to start from must be the older one", good.Short(), bad.Short())
	}
	return nil, fmt.Errorf("%s is not an ancestor of %s.\nStart from their merge base: %[1]s...%[2]s", good.Short(), bad.Short())
}
