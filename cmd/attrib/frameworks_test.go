package main

import (
	"fmt"
	"path/filepath"

	"github.com/attrib/attrib/internal/testenv"
)

// hasFramework is the condition of the scripts that need a copy of a benchmark framework.
func hasFramework(name string) (bool, error) {
	found, err := filepath.Glob(map[string]string{
		"googlebench":   "/usr/include/benchmark/benchmark.h",
		"catch2":        "/usr/include/catch2/catch.hpp",
		"criterion":     "/usr/share/cargo/registry/criterion-0.3*",
		"divan":         filepath.Join(testenv.ToolsDir(), "divan", "registry"),
		"newframeworks": filepath.Join(testenv.ToolsDir(), "frameworks", "lib", "libCatch2.so"),
	}[name])
	if len(found) == 0 && testenv.InCI() {
		return false, fmt.Errorf("%s is missing; scripts/test installs it", name)
	}
	return len(found) > 0, err
}
