package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/report"
	"github.com/attrib/attrib/store"
)

var formats = map[string]func(io.Writer, *store.Run) error{
	"json":     store.Write,
	"markdown": report.Markdown,
	"csv":      report.CSV,
	"benchfmt": report.Benchfmt,
	"bmf":      report.BMF,
}

// outputFlags say where a run goes.
type outputFlags struct {
	dir    string
	save   string
	json   bool
	format string
	noPage bool // set by a command that leaves report.html alone
}

func (o *outputFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.dir, "out", files.DefaultOutDir, "`folder` for profiles and reports")
	f.StringVar(&o.save, "save", "", "save the run to this `file`")
	f.BoolVar(&o.json, "json", false, "print the run as JSON")
	f.StringVar(&o.format, "format", "", "print the run as `markdown|csv|benchfmt|bmf`")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(slices.Sorted(maps.Keys(formats)), cobra.ShellCompDirectiveNoFileComp))
}

// check finds mistakes in the flags before anything is measured.
func (o *outputFlags) check() error {
	o.format = strings.ToLower(o.format)
	if o.format != "" && formats[o.format] == nil {
		return fmt.Errorf("--format %q is not known.\nChoose markdown, csv, benchfmt or bmf", o.format)
	}
	if o.json && o.format != "" && o.format != "json" {
		return fmt.Errorf("--json and --format %s both print to standard output.\nUse --save FILE for the JSON", o.format)
	}
	if info, err := os.Stat(o.save); err == nil && info.IsDir() {
		return fmt.Errorf("--save %s is a folder.\nName a file, such as %s", o.save, filepath.Join(o.save, "run.json"))
	}
	if o.dir == "" {
		return errors.New("--out is empty.\nName a folder")
	}
	return nil
}

// write prints the run's warnings, saves it, writes report.html, and prints the
// run in the chosen format, or else calls terminal. One of these failing does
// not stop the others, since the run may have taken long.
func (o *outputFlags) write(a *app, run *store.Run, terminal func()) error {
	a.log.End()
	a.warnAll(run.Warnings)
	errs := []error{o.saveRun(a, run)}
	switch {
	case o.json:
		errs = append(errs, store.Write(a.stdout, run))
	case o.format != "":
		errs = append(errs, formats[o.format](a.stdout, run))
	default:
		terminal()
	}
	if !o.noPage && !a.interrupted() {
		errs = append(errs, o.writePage(a, run))
	}
	return errors.Join(errs...)
}

// saveRun keeps an interrupted run even unasked, but not in place of an earlier one.
func (o *outputFlags) saveRun(a *app, run *store.Run) error {
	path := o.save
	if a.interrupted() {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			path = strings.TrimSuffix(path, ".json") + ".incomplete.json"
		} else if path == "" && len(run.Cases) > 0 && files.MakeOutDir(o.dir) == nil {
			path = filepath.Join(o.dir, "incomplete.json")
		}
	}
	if path == "" {
		return nil
	}
	err := store.WriteFile(path, run)
	if err == nil && path != o.save {
		a.log.Note("the cases measured so far are in %s", path)
	}
	return err
}

func (o *outputFlags) writePage(a *app, run *store.Run) error {
	err := files.MakeOutDir(o.dir)
	if err == nil {
		err = writeReport(filepath.Join(o.dir, "report.html"), run, report.HTML)
	}
	// Nobody asked for the page, and a read-only checkout should not fail a gate.
	if err != nil && o.dir == files.DefaultOutDir {
		a.log.Warn("%v", err)
		return nil
	}
	return err
}

// writeReport writes a run to a file, wholly or not at all.
func writeReport(path string, run *store.Run, format func(io.Writer, *store.Run) error) error {
	var buf bytes.Buffer
	if err := format(&buf, run); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return files.Write(path, buf.Bytes())
}

// verdictFlags say when the clock's verdict is faster or slower.
type verdictFlags struct{ store.Options }

func (v *verdictFlags) add(cmd *cobra.Command) {
	v.Options = store.DefaultOptions()
	cmd.Flags().Var(&fractionValue{&v.Alpha, true}, "alpha", "the accepted chance of any false verdict in the run")
	cmd.Flags().Var(&fractionValue{&v.Threshold, false}, "threshold", "the least change that the clock calls faster or slower")
}

// gateFlags say what fails a comparison.
type gateFlags struct {
	limit      string
	failSlower bool
}

func (g *gateFlags) add(cmd *cobra.Command) {
	g.addLimit(cmd, "exit 1 if a count rises by more than this `amount`: 1%, or a number of instructions")
	g.addFailSlower(cmd)
}

func (g *gateFlags) addFailSlower(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.failSlower, "fail-slower", false, "exit 1 if the clock's verdict on a case is slower")
}

func (g *gateFlags) addLimit(cmd *cobra.Command, usage string) {
	cmd.Flags().Func("limit", usage, func(text string) error {
		g.limit = text
		_, err := gate.ParseLimit(text)
		return err
	})
}

// gate joins the flags with a suite's [limits].
func (g *gateFlags) gate(limits map[string]string) (*gate.Gate, error) {
	return gate.New(limits, g.limit, g.failSlower)
}

// conclude prints why a run did not pass, and returns the error for its exit status.
func (a *app) conclude(result gate.Result) error {
	for _, reason := range result.Reasons {
		a.log.Note("%s", reason)
	}
	return map[gate.Outcome]error{gate.Finding: errFinding, gate.NotDone: errIncomplete}[result.Outcome]
}
