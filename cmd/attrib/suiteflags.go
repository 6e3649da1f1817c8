package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/job"
)

// suiteFlags name a suite and select its cases.
type suiteFlags struct{ job.Options }

// add registers the flags that name the suite.
func (s *suiteFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.SuiteDir, "suite", "", "the `folder` of attrib.toml (default: the nearest upward, else the embedded suite)")
	f.StringVar(&s.Worker, "worker", "", "measure the worker at this `path`, already built")
	f.StringVar(&s.Catalog, "catalog", "", "the catalog `file` of --worker")
	f.StringArrayVar(&s.GoPackages, "go", nil, "measure the benchmarks of these Go `packages`, unchanged")
	f.StringVar(&s.GoTags, "tags", "", "build `tags` for --go")
	f.StringArrayVar(&s.Env, "env", nil, "give workers a variable: `NAME[=value]`")
	f.StringSliceVar(&s.Backends, "backend", nil, "use this `backend`")
	f.DurationVar(&s.Timeout, "timeout", 10*time.Minute, "the time limit of each command to a worker")
	_ = cmd.MarkFlagDirname("suite")
}

// addSelection registers the flags that select cases.
func (s *suiteFlags) addSelection(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&s.Selection.Cases, "case", nil, "select the cases whose id matches this `glob`")
	f.StringSliceVar(&s.Selection.Areas, "area", nil, "select this `area`: the first part of an id")
	f.StringSliceVar(&s.Selection.Ops, "op", nil, "select this `operation`: the middle of an id")
	f.StringSliceVar(&s.Selection.Bits, "bits", nil, "select this `size`: the last part of an id")
}

// open opens the suite. The caller closes the job.
func (s *suiteFlags) open(cmd *cobra.Command, a *app) (*job.Job, error) {
	if s.Timeout <= 0 {
		return nil, errors.New("--timeout must be above zero, such as 30s or 10m")
	}
	// An unset variable in a script must not quietly select something else.
	for _, name := range []string{"suite", "worker", "catalog", "baseline", "baseline-worker", "compare"} {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == "" {
			return nil, fmt.Errorf("--%s is empty", name)
		}
	}
	return job.Open(cmd.Context(), s.Options, a.log)
}

// completeCases offers the ids of the catalog, which takes no build.
func (s *suiteFlags) completeCases(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if j, err := job.Open(cmd.Context(), s.Options, silentLog{}); err == nil && len(args) == 0 {
		defer j.Close()
		rows, _ := j.Rows(cmd.Context())
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

type silentLog struct{}

func (silentLog) Note(string, ...any) {}
func (silentLog) Warn(string, ...any) {}
func (silentLog) Begin(string, int)   {}
func (silentLog) Step()               {}

// addPositive registers a flag for a whole number from 1 to most. Its default
// is the present value, where 0 stands for "chosen for each case".
func addPositive(cmd *cobra.Command, value *int, name string, most int, usage string) {
	cmd.Flags().Var(&boundedValue{value, most}, name, usage)
}

type boundedValue struct {
	value *int
	most  int
}

func (v *boundedValue) Type() string   { return "int" }
func (v *boundedValue) String() string { return strconv.Itoa(*v.value) }

func (v *boundedValue) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > v.most {
		return fmt.Errorf("it must be a whole number from 1 to %d", v.most)
	}
	*v.value = n
	return nil
}

// addCPU registers --cpu. The default is the last allowed CPU, since the first
// takes most interrupts.
func addCPU(cmd *cobra.Command, cpu *int) {
	allowed := proc.AllowedCPUs()
	*cpu = allowed[len(allowed)-1]
	cmd.Flags().Func("cpu", "pin timed workers to this `CPU` (default: the last that is allowed)", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || !slices.Contains(allowed, n) {
			return fmt.Errorf("the CPUs allowed here are %v", allowed)
		}
		*cpu = n
		return nil
	})
}
