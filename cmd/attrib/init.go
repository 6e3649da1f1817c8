package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/harness"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/suite/starter"
)

func init() { commands = append(commands, newInitCommand) }

func newInitCommand(a *app) *cobra.Command {
	var kit bool
	cmd := &cobra.Command{
		Use:   "init [" + strings.Join(starter.Languages, "|") + "] [DIR]",
		Short: "Start a suite of your own",
		Long: `init writes attrib.toml and a worker with two cases, in an empty folder or in
your project. It overwrites nothing.

In a CMake project that has benchmarks for Google Benchmark or Catch2, init
and init cpp write only an attrib.toml, which measures those as they are.

Other benchmarks need no suite: attrib count --go ./..., --cargo or --pytest PATH`,
		Example: `  attrib init c && attrib case sort.shuffled
  attrib init rust    # beside a Cargo.toml, the worker depends on that crate
  attrib init         # beside a CMakeLists.txt, the benchmarks that it has`,
		ValidArgs: starter.Languages,
		RunE: func(cmd *cobra.Command, args []string) error {
			next := []string{"attrib", "count"}
			var written []string
			var err error
			if !kit && (len(args) == 0 || len(args) <= 2 && slices.Contains([]string{"cpp", "c++"}, strings.ToLower(args[0]))) {
				written, err = adoptBenchmarks(cmd.Context(), dirArg(args))
			}
			if err == nil && written == nil {
				next = []string{"attrib", "case", starter.FirstCase}
				written, err = startWithKit(cmd, args)
			}
			a.out.Written(written)
			if err != nil {
				return err
			}
			if len(args) > 1 {
				next = append(next, "--suite", args[1])
			}
			a.out.Blank()
			a.out.Line("Next: %s", a.out.Bold(format.Command(next...)))
			return nil
		},
	}
	cmd.Flags().BoolVar(&kit, "kit", false, "write a worker even if the project has benchmarks")
	return cmd
}

func startWithKit(cmd *cobra.Command, args []string) ([]string, error) {
	if err := languageAndDir(cmd, args); err != nil {
		return nil, err
	}
	return starter.Init(args[0], dirArg(args))
}

// adoptBenchmarks writes the suite of the benchmarks that a project has, if it has any and no suite yet.
func adoptBenchmarks(ctx context.Context, dir string) (written []string, err error) {
	file := filepath.Join(dir, suite.FileName)
	if _, err := os.Lstat(file); err == nil {
		return nil, fmt.Errorf("%s exists already, so nothing was written.\nRun init in another folder, and copy its [[backend]] here", file)
	}
	text, err := harness.Adopt(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("%w.\n`attrib init cpp --kit` writes a worker instead", err)
	}
	if text == "" {
		return nil, nil
	}
	if err := files.Write(file, []byte(text)); err != nil {
		return nil, err
	}
	return []string{file}, nil
}

func languageAndDir(cmd *cobra.Command, args []string) error {
	if len(args) < 1 || len(args) > 2 {
		return fmt.Errorf("%s takes a language (%s), and perhaps a folder.\nFor example: %s c",
			cmd.Name(), strings.Join(starter.Languages, ", "), cmd.CommandPath())
	}
	return nil
}

func dirArg(args []string) string {
	if len(args) > 1 {
		return args[1]
	}
	return "."
}
