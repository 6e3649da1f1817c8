package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/engine/record"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/trace/profiles"
)

func init() { commands = append(commands, newRecordCommand) }

// maxRecordDepth keeps the names of contexts, which list every caller, within reason.
const maxRecordDepth = 1000

func newRecordCommand(a *app) *cobra.Command {
	var (
		opts      valgrind.Options
		engine    engineFlags
		frequency = record.DefaultFrequency
		extra     []string
		out       string
		timeout   time.Duration
	)
	cmd := &cobra.Command{
		Use:   "record [flags] -- COMMAND…",
		Short: "Profile a whole command, with its threads and children",
		Long: `Runs a command under Callgrind, prints its costliest functions and lines, and writes a
pprof profile with exact stacks. The command keeps its input, output and environment.
Ctrl-C stops it, and the profile holds what ran until then.
With --engine perf the command runs at full speed, and is sampled.`,
		Example: `  attrib record -- ./app input.txt
  attrib record --engine perf -- ./app input.txt
  attrib record --cache-sim -- sh -c 'sort words | uniq -c > /dev/null'`,
		PreRunE: needLinux,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New("record needs a command.\nFor example: attrib record -- ./app input.txt")
			case opts.Depth < 1 || opts.Depth > maxRecordDepth:
				return fmt.Errorf("--depth must be from 1 to %d", maxRecordDepth)
			case cmd.Flags().Changed("frequency") && !engine.perf():
				return errors.New("--frequency is how often perf samples.\nAdd --engine perf")
			}
			if err := engine.check(); err != nil {
				return err
			}
			command := record.Command{Args: args, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
			if err := command.Check(); err != nil {
				return err
			}
			if err := files.MakeOutDir(out); err != nil {
				return err
			}
			ctx := cmd.Context()
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran for longer than --timeout %v", timeout))
				defer cancel()
			}
			var result *record.Result
			var err error
			if engine.perf() {
				result, err = record.Perf(ctx, command, frequency, opts.Depth)
			} else {
				if command.IsGo() && !cmd.Flags().Changed("depth") {
					opts.Depth = record.GoDepth
				}
				result, err = recordCounts(ctx, command, opts, extra)
			}
			if err != nil {
				return err
			}
			a.warnAll(result.Warnings)
			path, err := profiles.Save(out, filepath.Base(args[0]), result.Profile)
			a.out.Recording(args, result, path)
			if err == nil {
				a.out.Blank()
				a.out.Line("%s", format.Command("attrib", "view", path))
			}
			return errors.Join(result.Failure, err)
		},
	}
	// The command's own flags follow its name.
	cmd.Flags().SetInterspersed(false)
	engine.addName(cmd)
	addPositive(cmd, &frequency, "frequency", 100_000, "samples that --engine perf takes in a second of CPU time")
	cmd.Flags().IntVar(&opts.Depth, "depth", valgrind.DefaultDepth, "`callers` kept in each stack")
	cmd.Flags().BoolVar(&opts.CacheSim, "cache-sim", false, "also simulate caches and branch prediction")
	addValgrindOption(cmd, &extra)
	cmd.Flags().StringVar(&out, "out", files.DefaultOutDir, "`folder` for the profile")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "stop the command after this long (default: never)")
	return cmd
}

func recordCounts(ctx context.Context, command record.Command, opts valgrind.Options, extra []string) (*record.Result, error) {
	tool, err := valgrind.Find(ctx, extra...)
	if err != nil {
		return nil, err
	}
	return record.Callgrind(ctx, tool, command, opts)
}

// addValgrindOption registers --valgrind-option. Its values may hold commas.
func addValgrindOption(cmd *cobra.Command, options *[]string) {
	cmd.Flags().StringArrayVar(options, "valgrind-option", nil, "pass an `option` to Valgrind, as in --valgrind-option=--max-threads=9000 (repeatable)")
}
