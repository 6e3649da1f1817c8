package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

// TestTutorial runs the tutorial's commands. The first line of each output that
// it shows must be printed, but for its figures.
func TestTutorial(t *testing.T) {
	p := newProject(t, "project")
	p.dir = t.TempDir()
	for _, who := range []string{"AUTHOR", "COMMITTER"} {
		p.env = append(p.env, "GIT_"+who+"_NAME=test", "GIT_"+who+"_EMAIL=test@example.com")
	}
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	figures := regexp.MustCompile(`\b[0-9a-f]{7,10}\b|\d[\d,]*`)
	var out string
	checked := 0
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		if block[1] == "sh" {
			out = p.shell(strings.Replace(block[2], "# exits 1", "&& exit 9 || [ $? = 1 ]", 1))
			continue
		}
		first, _, _ := strings.Cut(block[2], "\n")
		if !strings.Contains(figures.ReplaceAllString(out, "N"), figures.ReplaceAllString(first, "N")) {
			t.Errorf("want a line like %q in:\n%s", first, out)
		}
		checked++
	}
	if checked != 4 {
		t.Errorf("checked %d outputs", checked)
	}
}
