package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

func TestManualNamesEveryCommand(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "commands.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range newRoot(&app{}).Commands() {
		if !cmd.Hidden && (!strings.Contains(string(text), "`"+cmd.Name()) || cmd.Example == "" || cmd.GroupID == "") {
			t.Errorf("%s is not in docs/commands.md, or its help has no example or no heading", cmd.Name())
		}
	}
}

func TestLinksInTheManual(t *testing.T) {
	top, _ := filepath.Glob(filepath.Join(testenv.Root(), "*.md"))
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	for _, page := range append(top, pages...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			linked, _ := os.ReadFile(target)
			headings := regexp.MustCompile("[^a-z0-9#\n_-]").ReplaceAllString(strings.ReplaceAll(strings.ToLower(string(linked)), " ", "-"), "")
			if _, err := os.Stat(target); err != nil || match[2] != "" && !strings.Contains(headings, "#-"+match[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), match[0])
			}
		}
	}
}
