package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/terminal"
	"github.com/attrib/attrib/report"
	"github.com/attrib/attrib/store"
)

const catalogName = "cases.tsv"

// checkPublish refuses the flags that make a run unfit to publish.
func (f *reportFlags) checkPublish(given func(flag string) bool) error {
	for _, name := range []string{"case", "area", "op", "bits", "backend", "check-only"} {
		if given(name) {
			return fmt.Errorf("--publish refuses a partial run.\nLeave out --%s", name)
		}
	}
	switch {
	case f.publish == "":
		return errors.New("--publish is empty.\nName a folder")
	case f.quick || f.rotation(given).Target < clock.DefaultTarget || f.repeats < clock.DefaultRepeats:
		return fmt.Errorf("--publish refuses a quick run.\nLeave out --quick, and keep --target-ms at %d or more and --repeats at %d or more",
			clock.DefaultTarget.Milliseconds(), clock.DefaultRepeats)
	}
	if info, err := os.Stat(f.publish); err == nil && !info.IsDir() {
		return fmt.Errorf("--publish %s is a file.\nName a folder", f.publish)
	}
	return nil
}

// write prints the run, and writes its files. One that fails does not stop the others.
func (f *reportFlags) write(a *app, result *pipeline.Result) error {
	run := result.Run
	var written []string
	var errs []error
	// An interrupted run goes to a file of its own, and leaves an earlier report whole.
	_, err := os.Stat(filepath.Join(f.output.dir, "report.json"))
	if err == nil && a.interrupted() {
		f.output.noPage = true
		return f.output.write(a, run, nil, func() { a.out.Report(run, nil) })
	}
	save := func(dir, name string, format func(io.Writer, *store.Run) error) {
		path := filepath.Join(dir, name)
		err := writeReport(path, run, format)
		errs = append(errs, err)
		if err == nil {
			written = append(written, path)
		}
	}
	if result.Catalog != nil {
		errs = append(errs, files.Write(filepath.Join(f.output.dir, catalogName), result.Catalog))
	}
	save(f.output.dir, "report.md", func(w io.Writer, run *store.Run) error {
		err := report.Tables(w, run)
		terminal.WorkersMarkdown(w, result.Workers)
		return err
	})
	save(f.output.dir, "report.json", store.Write)
	// What makes a run unfit also sets the exit status.
	if reason := unfitToPublish(run); f.publish != "" && reason != "" {
		defer a.log.Note("nothing was published: %s", reason)
	} else if f.publish != "" {
		save(f.publish, "summary.md", report.Summary)
		// The workers' paths mean nothing on another machine.
		save(f.publish, "report.md", report.Tables)
		save(f.publish, "report.json", store.Write)
	}
	return errors.Join(append(errs, f.output.write(a, run, nil, func() {
		a.out.Report(run, result.Workers)
		a.out.Blank()
		a.out.Written(written)
	}))...)
}

func unfitToPublish(run *store.Run) (reason string) {
	for _, c := range run.Cases {
		if c.Error != "" {
			reason = c.Key() + " failed"
		} else if c.Check != nil && c.Check.Status == store.Disagrees {
			reason = "backends disagree on " + c.Key()
		}
	}
	if run.Incomplete && reason == "" {
		reason = "the run is incomplete"
	}
	return reason
}
