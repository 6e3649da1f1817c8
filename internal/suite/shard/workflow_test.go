package shard

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

func TestDocumentedWorkflow(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "ci.md"))
	if err != nil {
		t.Fatal(err)
	}
	workflow := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(page))
	if workflow == nil {
		t.Fatal("docs/ci.md has no workflow")
	}
	lint := exec.Command(filepath.Join(testenv.Tools(t, "lint"), "actionlint"), "-")
	lint.Stdin = strings.NewReader(workflow[1])
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}
