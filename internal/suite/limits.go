package suite

import (
	"fmt"
	"strings"

	"github.com/attrib/attrib/internal/metric"
)

// Limits returns the [limits] table as text, by pattern and then by metric. A bare limit is on instructions.
func (s *Suite) Limits() map[string]map[string]string {
	limits := map[string]map[string]string{}
	for pattern, entry := range s.RawLimits {
		table, ok := entry.(map[string]any)
		if !ok {
			table = map[string]any{"instructions": entry}
		}
		limits[pattern] = map[string]string{}
		for name, limit := range table {
			limits[pattern][name] = fmt.Sprint(limit)
		}
	}
	return limits
}

// validateLimits refuses an id with a dot that is not in quotes, which TOML reads as a table too.
func (s *Suite) validateLimits() error {
	for pattern, entry := range s.RawLimits {
		table, _ := entry.(map[string]any)
		// No bare key has any of these, so this pattern was in quotes.
		metrics := len(table) == 0 || strings.ContainsAny(pattern, ".*?[{/ ")
		for name := range table {
			_, described := metric.Find(name)
			metrics = metrics || described
		}
		if !metrics {
			return fmt.Errorf("[limits] %s: put a pattern that holds a dot in quotes, or name metrics, as in { instructions = \"1%%\", allocs = 0 }", pattern)
		}
	}
	return nil
}
