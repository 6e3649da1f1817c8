package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (*Suite, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

const minimal = "[[backend]]\nname = \"a\"\nbuild = \"make\"\n"

func TestLoad(t *testing.T) {
	s, err := load(t, "\ufeff"+strings.ReplaceAll(minimal+"[limits]\n\"*\" = \"1%\"\n\"a.*\" = 500\n", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if b := s.Backends[0]; b.Build != "make" || b.Dir != s.Dir || s.Limits()["*"]["instructions"] != "1%" || s.Limits()["a.*"]["instructions"] != "500" {
		t.Errorf("got %+v", s)
	}
}

func TestCRLFStaysOutOfBuildScripts(t *testing.T) {
	s, err := load(t, "[[backend]]\r\nname = 'a'\r\nbuild = '''\r\ncd src\r\nmake\r\n'''\r\n")
	if err != nil || s.Backends[0].Build != "cd src\nmake\n" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestLoadErrors(t *testing.T) {
	for text, want := range map[string]string{
		minimal + "soruces = []\n":               `attrib.toml:4: unknown key "soruces"; the nearest known key is "sources"`,
		"[catalogue]\nfile = \"x\"\n":            `attrib.toml:1: unknown key "catalogue"; the nearest known key is "catalog"`,
		"[catalog]\nfiel = \"x\"\n":              `attrib.toml:2: unknown key "fiel"; the nearest known key is "file"`,
		minimal + "needs = { tset = \"x\" }\n":   `attrib.toml:4: unknown key "tset"; the nearest known key is "test"`,
		minimal + "run = \"python3 w.py\"\n":     "attrib.toml:4: expected a list of strings",
		minimal + "env = { LEVEL = 3 }\n":        "attrib.toml:4: expected a string in quotes",
		minimal + "go = \".\"\n":                 "keep one",
		minimal + minimal:                        `two backends are named "a"`,
		minimal + "dir = \"absent\"\n":           "no such file",
		"[[backend]]\nname = \"a\"\n":            "add build, go, cargo or run",
		"[[backend]]\nname = \u201ca\u201d\n":    "attrib.toml:2: ",
		minimal + "[limits]\nsort.fast = \"1%\"": "in quotes",
		"":                                       "there is no [[backend]]",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestSelection(t *testing.T) {
	all := []Case{
		{ID: "int.add.64"}, {ID: "int.add.256"}, {ID: "int.shift.left.64"}, {ID: "pkg/sub.Parse/a[1]"},
		{ID: "sort", Labels: map[string]string{"n": "9"}}, {ID: "g.x", Group: "g"},
	}
	for _, c := range []struct {
		s    Selection
		want []int
	}{
		{Selection{Cases: []string{"*64"}}, []int{0, 2}},
		{Selection{Cases: []string{"pkg*a*"}}, []int{3}},
		{Selection{Cases: []string{"pkg/sub.Parse/a[1]", "sort n=9", "g"}}, []int{3, 4, 5}},
		{Selection{Areas: []string{"int"}, Bits: []string{"256", "64"}, Ops: []string{"add"}}, []int{0, 1}},
		{Selection{Ops: []string{"shift.left"}}, []int{2}},
		{Selection{Cases: []string{"Parse"}, Partial: true}, []int{3}},
	} {
		var got []int
		for i, of := range all {
			if c.s.Filter()(of) {
				got = append(got, i)
			}
		}
		if err := c.s.Check(all); !slices.Equal(got, c.want) || err != nil {
			t.Errorf("%+v: got %v, %v; want %v", c.s, got, err, c.want)
		}
	}
	if err := (Selection{Cases: []string{"int.*", "float.*"}}).Check(all); err == nil || !strings.Contains(err.Error(), `"float.*"`) {
		t.Errorf("a pattern that matches nothing gave %v", err)
	}
}
