package main

import (
	"bytes"
	"encoding/json"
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
	"github.com/attrib/attrib/report"
	"github.com/attrib/attrib/store"
)

var formats = map[string]func(io.Writer, *store.Run) error{
	"json":     store.Write,
	"markdown": report.Markdown,
	"html":     report.HTML,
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
	o.addFormats(cmd)
}

// addFormats adds the flags that choose what standard output gets.
func (o *outputFlags) addFormats(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&o.json, "json", false, "print the run as JSON")
	f.StringVar(&o.format, "format", "", "print the run in this `format`: html, markdown, csv, benchfmt or bmf")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(slices.Sorted(maps.Keys(formats)), cobra.ShellCompDirectiveNoFileComp))
}

// addForAnswer is add for a command whose answer is more than its run.
func (o *outputFlags) addForAnswer(cmd *cobra.Command) {
	o.noPage = true
	f := cmd.Flags()
	f.StringVar(&o.dir, "out", files.DefaultOutDir, "`folder` for profiles")
	f.StringVar(&o.save, "save", "", "save the answer and its run to this `file`")
	f.BoolVar(&o.json, "json", false, "print the answer and its run as JSON")
}

func (o *outputFlags) checkFormat() error {
	o.format = strings.ToLower(o.format)
	if o.format == "text" {
		o.format = ""
	}
	if o.format != "" && formats[o.format] == nil {
		return fmt.Errorf("--format %q is not known.\nChoose html, markdown, csv, benchfmt or bmf", o.format)
	}
	if o.json && o.format != "" && o.format != "json" {
		return fmt.Errorf("--json and --format %s both print to standard output.\nUse --save FILE for the JSON", o.format)
	}
	return nil
}

// check finds mistakes in the flags before anything is measured.
func (o *outputFlags) check() error {
	if err := o.checkFormat(); err != nil {
		return err
	}
	if info, err := os.Stat(o.save); err == nil && info.IsDir() {
		return fmt.Errorf("--save %s is a folder.\nName a file, such as %s", o.save, filepath.Join(o.save, "run.json"))
	}
	if o.dir == "" {
		return errors.New("--out is empty.\nName a folder")
	}
	return nil
}

// write prints the run's warnings, saves it, prints it in the chosen format or
// else calls print, and writes report.html. One of these failing does not stop
// the others, since the run may have taken long. If answer is not nil, it is a
// struct whose keys go at the start of the run document.
func (o *outputFlags) write(a *app, run *store.Run, answer any, print func()) error {
	a.log.End()
	a.warnAll(run.Warnings)
	errs := []error{o.saveRun(a, run, answer)}
	switch {
	case o.json:
		errs = append(errs, withAnswer(answer)(a.stdout, run))
	case o.format != "":
		errs = append(errs, formats[o.format](a.stdout, run))
	default:
		print()
	}
	if !o.noPage && !a.interrupted() {
		errs = append(errs, o.writePage(a, run))
	}
	return errors.Join(errs...)
}

// withAnswer returns the format of a run document that starts with the keys of answer.
func withAnswer(answer any) func(io.Writer, *store.Run) error {
	if answer == nil {
		return store.Write
	}
	return func(w io.Writer, run *store.Run) error {
		var rest bytes.Buffer
		head, err := json.Marshal(answer)
		if err := errors.Join(err, store.Write(&rest, run)); err != nil {
			return err
		}
		_, err = fmt.Fprintf(w, "%s,\n%s", head[:len(head)-1], rest.Bytes()[1:])
		return err
	}
}

// printJSON prints an answer that has no run.
func (a *app) printJSON(answer any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}

// saveRun keeps an interrupted run even unasked, but not in place of an earlier one.
func (o *outputFlags) saveRun(a *app, run *store.Run, answer any) error {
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
	err := writeReport(path, run, withAnswer(answer))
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
