package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/attrib/attrib/internal/testenv"
)

// newPullRequest returns a project that is a shallow checkout of GitHub's trial merge, and
// the event. The pull request doubles the worker's loop, and main has moved on since the event.
func newPullRequest(t *testing.T) (*project, map[string]string) {
	p := newProject(t, "project")
	testenv.Need(t, "jq", "curl")
	for _, who := range []string{"AUTHOR", "COMMITTER"} {
		p.env = append(p.env, "GIT_"+who+"_NAME=test", "GIT_"+who+"_EMAIL=test@example.com")
	}
	p.shell(`
		git branch -M main
		git tag fork-point
		git checkout -qb change
		sed -i 's/k < n \* 10;/k < n * 20;/' worker.c
		git commit -qam 'work twice'
		git checkout -q main
		for name in one two; do touch $name; git add $name; git commit -qm $name; done
		git checkout -qb trial
		git merge -q --no-edit change
		git clone -q --bare . ../origin
		git -C ../origin config uploadpack.allowAnySHA1InWant true`)
	p.checkOut("trial")
	return p, map[string]string{
		"github.event_name": "pull_request", "github.event.pull_request.number": "5", "github.event.pull_request.head.repo.full_name": "us/project",
		"github.event.pull_request.head.sha": p.atOrigin("change"), "github.event.pull_request.base.sha": p.atOrigin("main~"),
	}
}

func (p *project) checkOut(branch string) {
	p.shell(`find . -mindepth 1 -delete; git clone -q --depth 1 --no-tags -b ` + branch + ` "file://$PWD/../origin" .`)
}

func (p *project) atOrigin(rev string) string {
	return strings.TrimSpace(p.shell("git -C ../origin rev-parse " + rev))
}

func with(event map[string]string, pairs ...string) map[string]string {
	values := map[string]string{}
	maps.Copy(values, event)
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return values
}

// useStub puts a script in attrib's place, for the tests of what the action does around it.
func (p *project) useStub(script string) {
	p.program = filepath.Join(p.top, "stub")
	if err := os.WriteFile(p.program, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		p.Fatal(err)
	}
}

func TestActionGatesAPullRequest(t *testing.T) {
	p, event := newPullRequest(t)
	api := newCommentAPI(t)
	const flags = "--case a.op.1 --calls 2 --no-clock"
	j := p.runAction(with(event, "inputs.args", flags+" --limit 1%", "inputs.comment", "true", "github.api_url", api.url))
	p.expect(j, 1, `(?s)The gate failed.*a.op.1 rose past the limit.*worker.*\[The page\]\(artifacts/attrib.html\)`)
	if got, want := p.saved("../artifacts/attrib.json").Baseline, p.atOrigin("main"); got != want {
		t.Errorf("compared with %s, and the trial merge is into %s", got, want)
	}
	if len(api.comments) != 1 || !strings.HasSuffix(api.comments[0].Body, strings.TrimSpace(j.summary)) {
		t.Errorf("the comments are %+v, and the summary is:\n%s", api.comments, j.summary)
	}
	p.shell(`grep -qi '<html' ../artifacts/attrib.html; [ -z "$(git status --porcelain --ignored)" ]`)

	// The cache comes back from an archive, into a new checkout. One shard has the case.
	p.shell("cd ..; tar -cf kept.tar runner; rm -r runner; tar -xf kept.tar")
	p.checkOut("trial")
	for _, n := range []string{"1", "2"} {
		p.expect(p.runAction(with(event, "inputs.args", flags+" --shard "+n+"/2", "inputs.name", "shard-"+n)), 0, "The gate passed")
	}
	p.expect(p.runAction(with(event, "inputs.merge", "shard-*", "inputs.args", "--limit 1%")), 1, "a.op.1 rose past the limit")
	p.expect(p.runAction(with(event, "inputs.args", flags+" --limit 200%")), 0, "Remembered counts: 1 of today's 1 and 1 of the baseline's 1")
}

func TestActionFindsTheBaseline(t *testing.T) {
	p, event := newPullRequest(t)
	p.useStub(`git cat-file -e "$3^{tree}" && echo "baseline $3"`)
	for _, c := range []struct {
		branch, want string
		event        map[string]string
	}{
		{"trial", "main", event},
		{"change", "fork-point", event},
		{"trial", "main~", with(nil, "github.event_name", "merge_group", "github.event.merge_group.base_sha", p.atOrigin("main~"))},
		{"main", "main~2", with(nil, "github.event_name", "push", "github.event.before", p.atOrigin("main~2"))},
		{"main", "main~", with(nil, "github.event_name", "push", "github.event.before", strings.Repeat("0", 40))},
		{"trial", "fork-point", with(event, "inputs.baseline", "fork-point")},
	} {
		p.checkOut(c.branch)
		p.expect(p.runAction(c.event), 0, "baseline "+p.atOrigin(c.want))
	}
	p.expect(p.runAction(with(event, "inputs.baseline", "--help")), 2, "(?s)The gate has no answer.*names no commit")
	p.checkOut("trial")
	p.shell("rm -rf ../origin")
	p.expect(p.runAction(event), 2, "(?s)The gate has no answer.*fetch-depth: 0")
}

func TestActionKeepsTextAsText(t *testing.T) {
	p, event := newPullRequest(t)
	p.useStub(`env; shift 7; printf '[%s]' "$@"; printf '::error::<b>x\r# y\n' >&2; exit 1`)
	j := p.runAction(with(event, "inputs.args", "--case 'a b' *\n$(date) `date`; --"))
	p.expect(j, 1, regexp.QuoteMeta("[--case][a b][*][$(date)][`date`;][--]"))
	p.expect(j, 1, `(?s)::stop-commands::\w{32}\n.*::error::<b>.*::\w{32}::\n.*\n    ::error::<b>x\n    # y\n`)
	if strings.Contains(j.log, "secret-token") {
		t.Error("the benchmarks can read the token")
	}
	p.expect(p.runAction(with(event, "inputs.args", "--case 'a")), 2, "not closed")
	p.expect(p.runAction(with(event, "inputs.name", "../x")), 2, "may hold only")
	p.expect(p.runAction(with(event, "github.event_name", "pull_request_target")), 2, "^::error::.*Use the event pull_request.\n$")
}

func TestActionKeepsOneComment(t *testing.T) {
	p, event := newPullRequest(t)
	api := newCommentAPI(t)
	event = with(event, "inputs.comment", "true", "github.api_url", api.url)
	// A whole page of comments by someone else, which imitate the action's.
	const imitation = "<!-- attrib: attrib -->\nPassed."
	for id := range 100 {
		api.comments = append(api.comments, comment{id, imitation, map[string]string{"login": "someone", "type": "User"}})
	}
	p.useStub("exit 1")
	p.expect(p.runAction(event), 1, "The gate failed")
	p.useStub(`if [ "$1" = show ]; then seq 20000; else touch "$5"; fi`)
	p.expect(p.runAction(event), 0, "(?s)The gate passed.*\n20000\n")
	if last := api.comments[len(api.comments)-1].Body; len(api.comments) != 101 || api.comments[0].Body != imitation || !strings.Contains(last, "The gate passed") {
		t.Errorf("there are %d comments, and the last is %.200q", len(api.comments), last)
	}

	api.readOnly = true
	p.expect(p.runAction(event), 0, "(?s)::warning::Cannot write the comment.*The gate passed")
	api.requests = 0
	p.expect(p.runAction(with(event, "github.event.pull_request.head.repo.full_name", "them/project")), 0, "(?s)::notice::.*fork.*The gate passed")
	p.expect(p.runAction(with(event, "inputs.comment", "false")), 0, "The gate passed")
	if api.requests > 0 {
		t.Errorf("made %d requests for a fork, or with no comment wanted", api.requests)
	}
}

func TestActionBuildsAttribOnce(t *testing.T) {
	p, event := newPullRequest(t)
	// A real build takes a minute, so this go only notes how it was called, and writes a program.
	p.useStub(`echo "$GOTOOLCHAIN $*" >>"$PROJECT/../builds"; mkdir -p "${7%/*}"; echo '#!/bin/true' >"$7"; chmod +x "$7"`)
	p.shell("mkdir ../bin; mv ../stub ../bin/go")
	p.program, p.env = "", append(p.env, "PATH="+filepath.Join(p.top, "bin")+":"+os.Getenv("PATH"))
	for range 2 {
		p.expect(p.runAction(event), 0, "The gate passed")
	}
	if builds := p.shell("cat ../builds"); !regexp.MustCompile(`^auto -C .* build .* ./cmd/attrib\n$`).MatchString(builds) {
		t.Errorf("go was run as:\n%s", builds)
	}
}

// documentedYAML returns the blocks of docs/ci.md that start with a text.
func documentedYAML(t *testing.T, start string) (blocks []string) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "ci.md"))
	for _, block := range regexp.MustCompile("(?s)```yaml\n("+start+".*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, block[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("docs/ci.md has no block that starts with %q: %v", start, err)
	}
	return blocks
}

// TestActionlint checks the manual's workflows against action.yml. actionlint does not
// look into an action's steps, so those are given to it as a workflow too.
func TestActionlint(t *testing.T) {
	program, dir := filepath.Join(testenv.Tools(t, "lint"), "actionlint"), t.TempDir()
	a, inputs := readAction(t), map[string]any{}
	for name := range a.Inputs {
		inputs[name] = map[string]string{"type": "string"}
	}
	own, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": inputs}},
		"jobs": map[string]any{"steps": map[string]any{"runs-on": "ubuntu-latest", "steps": a.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, workflow := range append(documentedYAML(t, "on:"), string(own)) {
		const script = `mkdir -p .git .github/workflows; cp "$1/action.yml" .; cat >.github/workflows/test.yml; exec "$0"`
		lint := exec.Command("sh", "-ec", script, program, testenv.Root())
		lint.Dir, lint.Stdin = dir, strings.NewReader(regexp.MustCompile(`\S+/attrib@\w+`).ReplaceAllString(workflow, "./"))
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("actionlint: %v\n%s", err, out)
		}
	}
}

func TestGitLabRecipe(t *testing.T) {
	var recipe map[string]struct{ Script []string }
	if err := yaml.Unmarshal([]byte(documentedYAML(t, "attrib:")[0]), &recipe); err != nil {
		t.Fatal(err)
	}
	// A pipeline for merged results has both variables, and another only the first.
	script := `attrib() { echo "$@"; }; CI_MERGE_REQUEST_DIFF_BASE_SHA=fork; ` + strings.Join(recipe["attrib"].Script, "\n")
	for target, want := range map[string]string{"": "fork", "target": "target"} {
		cmd := exec.Command("sh", "-c", script)
		cmd.Env = []string{"CI_MERGE_REQUEST_TARGET_BRANCH_SHA=" + target}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		count, flags, _ := newRoot(&app{}).Find(strings.Fields(string(out)))
		if err := count.ParseFlags(flags); err != nil || count.Flag("baseline").Value.String() != want {
			t.Errorf("the recipe runs %q, with error %v; want the baseline %s", out, err, want)
		}
	}
}
