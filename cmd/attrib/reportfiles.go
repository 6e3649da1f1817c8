package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/rotation"
	"github.com/attrib/attrib/internal/suite"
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
	case f.quick || f.options.Target < rotation.DefaultTarget || f.options.Repeats < rotation.DefaultRepeats:
		return fmt.Errorf("--publish refuses a quick run.\nLeave out --quick, and keep --target-ms at %d or more and --repeats at %d or more",
			rotation.DefaultTarget.Milliseconds(), rotation.DefaultRepeats)
	}
	return nil
}

// checkFolders finds, before minutes of timing, what would go wrong in writing the results.
func (f *reportFlags) checkFolders(s *suite.Suite) error {
	own := s.Catalog.File
	if own != "" && !filepath.IsAbs(own) {
		own = filepath.Join(s.Dir, own)
	}
	ours := filepath.Join(f.output.dir, catalogName)
	if a, err := os.Stat(own); err == nil {
		if b, err := os.Stat(ours); err == nil && os.SameFile(a, b) {
			return fmt.Errorf("the report would replace the suite's own catalog, %s.\nChoose another folder with --out", ours)
		}
	}
	if info, err := os.Stat(f.publish); err == nil && !info.IsDir() {
		return fmt.Errorf("--publish %s is a file.\nName a folder", f.publish)
	}
	return files.MakeOutDir(f.output.dir)
}

// checkBackends refuses to publish without one of the suite's backends.
func (f *reportFlags) checkBackends(j *job.Job, targets []measure.Target) error {
	if f.publish == "" {
		return nil
	}
	if len(j.Failures) > 0 {
		return fmt.Errorf("--publish refuses a partial run: %w", errors.Join(j.Failures...))
	}
	for _, b := range j.Suite.Backends {
		if !slices.ContainsFunc(targets, func(t measure.Target) bool { return t.Backend.Name == b.Name }) {
			return fmt.Errorf("--publish refuses a partial run, and backend %q has no case that can run here.\nInstall its tools, or leave out --publish", b.Name)
		}
	}
	return nil
}

// write prints the run, and writes its files. One that fails does not stop the others.
func (f *reportFlags) write(ctx context.Context, a *app, j *job.Job, run *store.Run, targets []measure.Target) error {
	var written []string
	var errs []error
	// An interrupted run goes to a file of its own, and leaves an earlier report whole.
	_, err := os.Stat(filepath.Join(f.output.dir, "report.json"))
	if err == nil && a.interrupted() {
		f.output.noPage = true
		return f.output.write(a, run, func() { a.out.Report(run, nil) })
	}
	save := func(dir, name string, format func(io.Writer, *store.Run) error) {
		path := filepath.Join(dir, name)
		err := writeReport(path, run, format)
		if errs = append(errs, err); err == nil {
			written = append(written, path)
		}
	}
	workers, err := f.writeCatalog(ctx, j, targets)
	errs = append(errs, err)
	save(f.output.dir, "report.md", func(w io.Writer, run *store.Run) error {
		err := report.Tables(w, run)
		terminal.WorkersMarkdown(w, workers)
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
	return errors.Join(append(errs, f.output.write(a, run, func() {
		a.out.Report(run, workers)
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

// writeCatalog writes the selected rows, and returns how to run each worker on them.
func (f *reportFlags) writeCatalog(ctx context.Context, j *job.Job, targets []measure.Target) (workers []terminal.Worker, err error) {
	path, err := filepath.Abs(filepath.Join(f.output.dir, catalogName))
	if err != nil {
		return nil, err
	}
	selected := map[*suite.Row]bool{}
	for _, t := range targets {
		selected[t.Row] = true
	}
	rows, _ := j.Rows(ctx) // read already
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *suite.Row) bool { return !selected[row] })
	for _, b := range job.Backends(targets) {
		first := targets[slices.IndexFunc(targets, func(t measure.Target) bool { return t.Backend == b })]
		workers = append(workers, terminal.Worker{Name: b.Name, Args: b.Args, ByHand: j.ByHand(ctx, first, path, rows)})
	}
	if j.Suite.HasCatalog() {
		err = files.Write(path, suite.CatalogText(rows))
	}
	return workers, err
}
