package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func loadCommands(t *testing.T, table string) (*Suite, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{FileName: "[[backend]]\nname = 'cli'\n[backend.commands]\n" + table, "in [1].txt": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func TestCommandsAreLinesOrTables(t *testing.T) {
	s, err := loadCommands(t, `"b.x" = 'sort < "in [1].txt" < absent'`+"\na.y = { run = 'grep x', reset = 'rm y', status = 1 }\n")
	if err != nil {
		t.Fatal(err)
	}
	want := []Command{{ID: "a.y", Run: "grep x", Reset: "rm y", Status: 1}, {ID: "b.x", Run: `sort < "in [1].txt" < absent`}}
	if got := s.Backends[0].Commands; !slices.Equal(got, want) {
		t.Errorf("commands are %v, want %v", got, want)
	}
	if got := s.Backends[0].Data; !slices.Equal(got, []string{`in \[1\].txt`}) {
		t.Errorf("data is %q, want the one input that exists", got)
	}
}

func TestAFaultyCommandIsNamed(t *testing.T) {
	for table, want := range map[string]string{
		`a = ''`:                          `command "a": there is nothing to run`,
		`a = { reset = 'x' }`:             "there is nothing to run",
		`a = ['x', 'y']`:                  "expected a shell line in quotes",
		`a = { run = 'x', exit = 1 }`:     `unknown key "exit"`,
		`a = { run = 'x', status = '1' }`: "status must be a number",
		`a = { run = 'x', status = 256 }`: "status must be a number",
		`a = 'echo "x'`:                   "is no shell line",
		"'a.b' = 'x'\na.b = 'y'":          `two commands are named "a.b"`,
	} {
		if _, err := loadCommands(t, table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", table, err, want)
		}
	}
}
