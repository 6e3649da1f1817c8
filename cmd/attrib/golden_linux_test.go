package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/attrib/attrib/internal/testenv"
)

// TestGolden replays the transcripts in testdata/golden, and compares all that
// the commands print. In a transcript, a line that starts with "$ " is a shell
// command, and one that starts with "#: " is a comment. The rest is output.
//
// Each transcript starts in its own copy of testdata/golden/files. Those whose
// names start with "counted_" need Valgrind, a C compiler and x86-64, and those with
// "python_" Valgrind and the Python in $TOOLS/pytest.
// $ATTRIB_GOLDEN_BINARY names another build of attrib to replay them with.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/golden/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		// Python takes long to start under Valgrind.
		if name == "python_names" && !testenv.Long() {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, "git")
			if strings.HasPrefix(name, "counted_") {
				if runtime.GOARCH != "amd64" {
					t.Skip("the measured loops are x86-64 assembly")
				}
				testenv.Need(t, "valgrind", "cc")
			}
			if strings.HasPrefix(name, "python_") {
				testenv.Need(t, "valgrind", "cc")
				testenv.Tools(t, "pytest")
			}
			checkTranscript(t, path)
		})
	}
}

func checkTranscript(t *testing.T, path string) {
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	shell := newGoldenShell(t)
	var got bytes.Buffer
	for line := range strings.Lines(string(want)) {
		if strings.HasPrefix(line, "#: ") {
			got.WriteString(line)
		}
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			got.WriteString(line + shell.run(t, command) + "\n")
		}
	}
	if *updateGolden {
		if err := os.WriteFile(path, got.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	if changes := diff.Diff(path, want, "now", got.Bytes()); changes != nil {
		t.Errorf("the output changed; if that is right, run this test with -update\n%s", changes)
	}
}

// A goldenShell runs commands in surroundings that are the same everywhere.
type goldenShell struct {
	top string
	dir string
	env []string
}

func newGoldenShell(t *testing.T) *goldenShell {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	// The cache holds read-only folders, which the test could not remove.
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", top).Run() })
	dir := filepath.Join(top, "files")
	if err := os.CopyFS(dir, os.DirFS("testdata/golden/files")); err != nil {
		t.Fatal(err)
	}
	path := os.Getenv("PATH")
	if binary := os.Getenv("ATTRIB_GOLDEN_BINARY"); binary != "" {
		if err := os.Symlink(binary, filepath.Join(top, "attrib")); err != nil {
			t.Fatal(err)
		}
		path = top + ":" + path
	}
	env := []string{"PATH=" + path, "HOME=" + top, "ATTRIB_CACHE=" + top + "/cache", "LANG=C.UTF-8", "TZ=UTC", "GIT_CONFIG_NOSYSTEM=1", "TOOLS=" + testenv.ToolsDir()}
	env = append(env, "ATTRIB_PROGRESS=off")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=test", role+"_EMAIL=test@example.com", role+"_DATE=2020-01-01T00:00:00Z")
	}
	return &goldenShell{top: top, dir: dir, env: env}
}

// run returns what a command printed, and its exit status unless that is 0.
// A command "cd FOLDER" moves the later commands.
func (s *goldenShell) run(t *testing.T, command string) string {
	if folder, ok := strings.CutPrefix(command, "cd "); ok {
		s.dir = filepath.Join(s.dir, strings.TrimSpace(folder))
		return ""
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", command)
	cmd.Dir, cmd.Env = s.dir, s.env
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	text := s.masked(stdout.String())
	if messages := s.masked(stderr.String()); messages != "" {
		text += "[stderr]\n" + messages
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		text += fmt.Sprintf("[exit %d]\n", exit.ExitCode())
	} else if err != nil {
		t.Fatal(err)
	}
	return text
}

// masked takes out of text what depends on the machine or the moment.
func (s *goldenShell) masked(text string) string {
	text = strings.ReplaceAll(text, s.top, "/TOP")
	for _, rule := range varying {
		text = rule.pattern.ReplaceAllString(text, rule.mask)
	}
	// The last digits of a logarithm depend on whether the processor fuses multiplication and addition.
	return longFraction.ReplaceAllStringFunc(text, func(digits string) string {
		value, _ := strconv.ParseFloat(digits, 64)
		return strconv.FormatFloat(value, 'g', 10, 64)
	})
}

var longFraction = regexp.MustCompile(`\b\d+\.\d{11,}`)

const (
	machineFacts = `(machine|arch|cores|cpu|features|kernel|libc|memory|os|valgrind|compiler)`
	busyWarning  = `(of the saved run: )?CPU \d+ was \d+% busy[^"\n]*`
)

// Facts keep their names, so that one that goes missing is noticed.
var varying = []struct {
	pattern *regexp.Regexp
	mask    string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:[\d.]+)?(Z| UTC)?`), "DATE"},
	{regexp.MustCompile(`\.[0-9a-f]{6,}\.pb\.gz`), ".HASH.pb.gz"},
	{regexp.MustCompile(` /\S+/sh `), " /bin/sh "},
	{regexp.MustCompile(`"` + machineFacts + `":("[^"]*"|\d+)`), `"$1":"…"`},
	{regexp.MustCompile(`"compiler":\{("\w+"):"[^"]*"`), `"compiler":{$1:"…"`},
	{regexp.MustCompile(`(?m)^\| ` + machineFacts + `(: \w+)? \| .*$`), "| $1$2 | … |"},
	{regexp.MustCompile(`(?m)^(goarch|cpu): .*$`), "$1: …"},
	// Only some machines have a governor, and only some are busy.
	{regexp.MustCompile(`(?m)"governor":"[^"]*",|^\| governor \|.*\n`), ""},
	{regexp.MustCompile(`\n\n(- Warning: ` + busyWarning + `\n)+\n`), "\n\n"},
	{regexp.MustCompile(`(?m)^(- Warning|attrib: warning): ` + busyWarning + `\n`), ""},
	{regexp.MustCompile(`(,"` + busyWarning + `")+`), ""},
	{regexp.MustCompile(`"` + busyWarning + `",?`), ""},
}
