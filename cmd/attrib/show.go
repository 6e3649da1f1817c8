package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/study/saved"
	"github.com/attrib/attrib/internal/trace/profiles"
)

func init() { commands = append(commands, newShowCommand) }

func newShowCommand(a *app) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Print a saved run in any format",
		Long: `Prints a run that --save wrote, or any other that compare reads; - is standard
input. It measures and judges nothing, so it exits 0 whatever the run found.`,
		Example: `  attrib show run.json
  attrib show run.json --format markdown >> "$GITHUB_STEP_SUMMARY"
  attrib show run.json --format html > report.html`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("show takes one saved run, such as: attrib show run.json")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.checkFormat(); err != nil {
				return err
			}
			d, err := interruptible(cmd.Context(), func() (*saved.Document, error) { return a.readSaved(args[0]) })
			if err != nil {
				return err
			}
			return a.show(d, &output)
		},
	}
	output.addFormats(cmd)
	cmd.Flags().StringVar(&output.dir, "out", "", "also write report.html into this `folder`")
	return cmd
}

func (a *app) readSaved(path string) (*saved.Document, error) {
	if profiles.Sniff(path) {
		return nil, fmt.Errorf("%s is a profile, not a saved run.\nUse attrib view or attrib annotate", path)
	}
	in, err := profiles.Open(path, a.stdin)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	d, err := saved.Read(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return d, nil
}

func (a *app) show(d *saved.Document, output *outputFlags) (err error) {
	a.warnAll(d.Run.Warnings)
	switch {
	case output.json || output.format == "json":
		err = d.WriteJSON(a.stdout)
	case output.format != "":
		err = formats[output.format](a.stdout, d.Noted())
	default:
		a.out.Saved(d)
	}
	if output.dir != "" {
		err = errors.Join(err, output.writePage(a, d.Noted()))
	}
	return err
}
