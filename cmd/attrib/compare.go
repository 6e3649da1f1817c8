package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/judge/profilediff"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/store"
)

func init() { commands = append(commands, newCompareCommand) }

func newCompareCommand(a *app) *cobra.Command {
	var (
		output   outputFlags
		limits   gateFlags
		verdicts verdictFlags
		event    string
		top      int
	)
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Compare two saved runs, or two profiles",
		Long: `Compare two saved runs case by case, or two profiles function by function.

A run is attrib's JSON, the output of go test -bench (also with -json), the JSON
of Google Benchmark, pytest-benchmark or hyperfine, or a Bjolang (bench-run …)
file. A profile is a pprof or Callgrind file. Times that were taken apart can
differ for no reason in the code; count --baseline takes them in pairs.`,
		Example: `  attrib compare main.json branch.json --limit 1%
  attrib compare old.txt new.txt --format markdown   # from go test -bench . -count 10
  attrib compare callgrind.out.101 callgrind.out.102`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("compare takes two files, OLD and NEW, and got %d.\nSee: %s --help", len(args), cmd.CommandPath())
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			if top < 1 {
				return errors.New("--top must be 1 or more")
			}
			var run *store.Run
			var err error
			print := a.out.Run
			if profiles.Sniff(args[0]) || profiles.Sniff(args[1]) {
				run, err = compareProfileFiles(args, event, output.dir)
				print = func(run *store.Run) { a.out.Comparison(run, &run.Comparisons[0], top) }
			} else if event != "" {
				err = errors.New("--event is for two profiles; two runs are compared in all their events")
			} else {
				run, err = compareRunFiles(args, verdicts.options)
			}
			if err != nil {
				return err
			}
			run.Baseline = args[0]
			return a.gateAndWrite(run, limits, &output, print)
		},
	}
	output.add(cmd)
	limits.add(cmd)
	verdicts.add(cmd)
	cmd.Flags().StringVar(&event, "event", "", "of two profiles, the `event` to compare (default: NEW's own default)")
	cmd.Flags().IntVar(&top, "top", 20, "of two profiles, show this `many` functions and lines")
	return cmd
}

func compareRunFiles(paths []string, o store.Options) (*store.Run, error) {
	was, err := store.ReadFile(paths[0])
	if err != nil {
		return nil, err
	}
	now, err := store.ReadFile(paths[1])
	if err != nil {
		return nil, err
	}
	return store.Compare(was, now, o), nil
}

func compareProfileFiles(paths []string, event, outDir string) (*store.Run, error) {
	for i, path := range paths {
		if profiles.Sniff(path) {
			continue
		}
		if _, err := store.ReadFile(path); err == nil {
			return nil, fmt.Errorf("%s is a saved run, and %s is a profile.\nGive two of one kind", path, paths[1-i])
		}
	}
	was, err := profiles.Load(paths[0])
	if err != nil {
		return nil, err
	}
	now, err := profiles.Load(paths[1])
	if err != nil {
		return nil, err
	}
	return profilediff.Compare(filepath.Base(paths[1]), was, now, event, outDir)
}
