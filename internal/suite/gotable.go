package suite

import (
	"fmt"
	"slices"
	"strings"
)

// A GoTable is the table [go]: which of a project's Go benchmarks to measure, and how.
type GoTable struct {
	RawPackages any               `toml:"packages"`
	RawTags     any               `toml:"tags"`
	Flags       []string          `toml:"flags"`
	Exclude     []string          `toml:"exclude"`
	Env         map[string]string `toml:"env"`
	PassEnv     []string          `toml:"pass_env"`
}

// Packages returns the package patterns, which are relative to the file's folder.
func (t GoTable) Packages() []string {
	if patterns, _ := words(t.RawPackages); len(patterns) > 0 {
		return patterns
	}
	return []string{"./..."}
}

// Tags returns the build tags, joined by commas.
func (t GoTable) Tags() string {
	tags, _ := words(t.RawTags)
	return strings.Join(tags, ",")
}

// words reads a list of strings, or one string of words as on a command line.
func words(value any) (list []string, ok bool) {
	switch v := value.(type) {
	case string:
		return strings.Fields(v), true
	case []any:
		for _, item := range v {
			word, ok := item.(string)
			if !ok {
				return nil, false
			}
			list = append(list, word)
		}
		return list, true
	}
	return nil, value == nil
}

func (t GoTable) validate() error {
	if _, ok := words(t.RawPackages); !ok {
		return fmt.Errorf(`packages is %v; give a list of strings, such as ["./..."]`, t.RawPackages)
	}
	if _, ok := words(t.RawTags); !ok {
		return fmt.Errorf(`tags is %v; give a list of strings, such as ["purego"]`, t.RawTags)
	}
	for _, flag := range t.Flags {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		switch {
		case !strings.HasPrefix(flag, "-") || strings.Contains(name, " "):
			return fmt.Errorf(`flags has %q; write each flag as one string, such as "-gcflags=-B"`, flag)
		case strings.Contains(flag, `"`) && strings.Contains(flag, "'"):
			return fmt.Errorf("flags has %s, with both kinds of quotes, which Go cannot take; use one kind", flag)
		case slices.Contains([]string{"race", "msan", "asan"}, name):
			return fmt.Errorf("flags has %s, which does not run under Valgrind; remove it", flag)
		case name == "overlay":
			return fmt.Errorf("flags has %s, but attrib builds with an overlay of its own; remove it", flag)
		}
	}
	return nil
}
