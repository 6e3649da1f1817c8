package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/attrib/attrib/internal/testenv"
)

// This file stands in for GitHub: its runner, and its API for comments.

// An action is what the tests need of action.yml.
type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []actionStep }
}

type actionStep struct {
	Name             string            `yaml:"name"`
	ID               string            `yaml:"id,omitempty"`
	If               string            `yaml:"if,omitempty"`
	Uses             string            `yaml:"uses,omitempty"`
	With             map[string]string `yaml:"with,omitempty"`
	Shell            string            `yaml:"shell,omitempty"`
	WorkingDirectory string            `yaml:"working-directory,omitempty"`
	Env              map[string]string `yaml:"env,omitempty"`
	Run              string            `yaml:"run,omitempty"`
}

func readAction(t *testing.T) (a action) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "action.yml"))
	if err == nil {
		err = yaml.Unmarshal(text, &a)
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// A job is one run of the action in a project's folder.
type job struct {
	status       int
	log, summary string
	values       map[string]string // by their names in expressions, such as steps.gate.outputs.run
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func (j *job) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(whole string) (value string) {
		for name := range strings.SplitSeq(expression.FindStringSubmatch(whole)[1], " || ") {
			value = cmp.Or(value, j.values[name])
		}
		return value
	})
}

// runAction runs the steps of action.yml until one fails. Of other people's actions it
// imitates uploads and downloads; the cache simply stays where it is.
func (p *project) runAction(values map[string]string) *job {
	p.Helper()
	a, j := readAction(p.T), &job{values: map[string]string{"github.token": "secret-token"}}
	for name, input := range a.Inputs {
		j.values["inputs."+name] = j.expand(input.Default)
	}
	j.values["inputs.attrib"] = p.program
	maps.Copy(j.values, values)
	files, artifacts := p.TempDir(), filepath.Join(p.top, "artifacts")
	output, summary := filepath.Join(files, "output"), filepath.Join(files, "summary")
	for _, step := range a.Runs.Steps {
		if name, found := strings.CutSuffix(step.If, " != ''"); found && j.values[name] == "" {
			continue
		}
		path := j.expand(step.With["path"])
		switch {
		case strings.HasPrefix(step.Uses, "actions/upload-artifact"):
			p.shell(fmt.Sprintf("mkdir -p %s; cp %s %[1]s", artifacts, path))
			j.values["steps."+step.ID+".outputs.artifact-url"] = "artifacts/" + filepath.Base(path)
		case strings.HasPrefix(step.Uses, "actions/download-artifact"):
			p.shell(fmt.Sprintf("mkdir -p %s; cp %s/%s %[1]s", path, artifacts, j.expand(step.With["pattern"])))
		}
		if step.Run == "" {
			continue
		}
		cmd := p.command("bash", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir = filepath.Join(p.dir, j.expand(step.WorkingDirectory))
		cmd.Env = append([]string{
			"GITHUB_ACTION_PATH=" + testenv.Root(), "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary, "GITHUB_PATH=" + filepath.Join(files, "path"),
			"GITHUB_EVENT_NAME=" + j.values["github.event_name"], "GITHUB_API_URL=" + j.values["github.api_url"], "GITHUB_SERVER_URL=server",
			"GITHUB_REPOSITORY=us/project", "GITHUB_BASE_REF=main", "GITHUB_SHA=0", "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT=1",
			"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + filepath.Join(p.top, "runner"),
		}, p.env...)
		for name, value := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+j.expand(value))
		}
		log, _ := cmd.CombinedOutput()
		j.log, j.status = j.log+string(log), cmd.ProcessState.ExitCode()
		outputs, _ := os.ReadFile(output)
		_ = os.Remove(output)
		for line := range strings.SplitSeq(string(outputs), "\n") {
			name, value, _ := strings.Cut(line, "=")
			j.values["steps."+step.ID+".outputs."+name] = value
		}
		if j.status != 0 {
			break
		}
	}
	text, _ := os.ReadFile(summary)
	j.summary = string(text)
	return j
}

// expect checks a job's status, and that its log and summary together match a pattern.
func (p *project) expect(j *job, status int, pattern string) {
	p.Helper()
	if j.status != status || !regexp.MustCompile(pattern).MatchString(j.log+j.summary) {
		p.Fatalf("the job ended with %d, want %d and %q:\n%.4000s\n%.4000s", j.status, status, pattern, j.log, j.summary)
	}
}

type comment struct {
	ID   int               `json:"id"`
	Body string            `json:"body"`
	User map[string]string `json:"user"`
}

// A commentAPI holds the comments of pull request 5.
type commentAPI struct {
	url      string
	comments []comment
	requests int
	readOnly bool
}

func newCommentAPI(t *testing.T) *commentAPI {
	api, mux := &commentAPI{}, http.NewServeMux()
	mux.HandleFunc("GET /repos/us/project/issues/5/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		all := append([]comment{}, api.comments...)
		_ = json.NewEncoder(w).Encode(all[min(len(all), (page-1)*size):min(len(all), page*size)])
	})
	write := func(w http.ResponseWriter, r *http.Request) {
		c := comment{ID: len(api.comments), User: map[string]string{"login": "github-actions[bot]", "type": "Bot"}}
		if json.NewDecoder(r.Body).Decode(&c) != nil || len([]rune(c.Body)) > 65_536 {
			w.WriteHeader(http.StatusUnprocessableEntity)
		} else if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
			api.comments[id].Body = c.Body
		} else {
			api.comments = append(api.comments, c)
		}
	}
	mux.HandleFunc("POST /repos/us/project/issues/5/comments", write)
	mux.HandleFunc("PATCH /repos/us/project/issues/comments/{id}", write)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.requests++
		if r.Header.Get("Authorization") != "Bearer secret-token" || r.URL.Path == "/user" || api.readOnly && r.Method != http.MethodGet {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}
