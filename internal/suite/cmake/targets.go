package cmake

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/host/proc"
)

// An Executable is a target that makes a program.
type Executable struct {
	Name string
	// Path is where the program is written: from the build folder, or absolute.
	Path string
	// Sources are from the project's folder, or absolute.
	Sources []string
}

// Executables configures the project in a temporary folder, and returns its programs.
// Only CMake can tell them, since many are made by loops and functions.
func Executables(ctx context.Context, dir string, options []string) ([]Executable, error) {
	build, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(build)
	api := filepath.Join(build, ".cmake", "api", "v1")
	if err := files.Write(filepath.Join(api, "query", "codemodel-v2"), nil); err != nil {
		return nil, err
	}
	var said proc.Tail
	cmd := exec.Command("cmake", slices.Concat([]string{"-S", dir, "-B", build, "-DCMAKE_BUILD_TYPE=Release"}, options)...)
	// CMake names a missing package on its standard output.
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("cmake does not configure the project: %w\n%s", err, said.Lines(20))
	}
	replies, err := filepath.Glob(filepath.Join(api, "reply", "target-*.json"))
	if err != nil {
		return nil, err
	}
	var all []Executable
	for _, reply := range replies {
		var target struct {
			Name, Type         string
			Artifacts, Sources []struct{ Path string }
		}
		text, err := os.ReadFile(reply)
		if err == nil {
			err = json.Unmarshal(text, &target)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read CMake's description of a target: %w", err)
		}
		if target.Type != "EXECUTABLE" || len(target.Artifacts) == 0 {
			continue
		}
		e := Executable{Name: target.Name, Path: target.Artifacts[0].Path}
		for _, source := range target.Sources {
			e.Sources = append(e.Sources, source.Path)
		}
		all = append(all, e)
	}
	return all, nil
}

var optionCall = regexp.MustCompile(`(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)`)

// Options returns the names of the options that the top of a project declares.
func Options(dir string) (names []string) {
	text, _ := files.ReadText(filepath.Join(dir, "CMakeLists.txt"))
	for _, match := range optionCall.FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names
}
