package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/terminal"
	"github.com/attrib/attrib/internal/trace/annotate"
	"github.com/attrib/attrib/internal/trace/profiles"
)

func init() { commands = append(commands, newAnnotateCommand) }

// A yesNo is a switch that also takes callgrind_annotate's yes and no.
type yesNo struct{ on *bool }

func (yesNo) Type() string { return "yes|no" }

func (v yesNo) String() string {
	if *v.on {
		return "yes"
	}
	return "no"
}

func (v yesNo) Set(text string) error {
	switch strings.ToLower(text) {
	case "yes", "true":
		*v.on = true
	case "no", "false":
		*v.on = false
	default:
		return errors.New("say yes or no")
	}
	return nil
}

func newAnnotateCommand(a *app) *cobra.Command {
	opts := annotate.Options{Auto: true}
	style := terminal.AnnotationStyle{Shares: true}
	var threshold, tree string
	var asm bool
	cmd := &cobra.Command{
		Use:   "annotate FILE [SOURCE…]",
		Short: "Show a Callgrind file or a profile by function and by line",
		Long: `Lists the functions of a Callgrind file or a pprof profile by cost, then their source
with the cost of each line. A FILE of - is standard input. The options are those of
callgrind_annotate. With --asm it lists the functions' instructions instead.`,
		Example: `  attrib annotate callgrind.out.1234
  attrib annotate --asm .attrib/app.1a2b3c4d.pb.gz
  attrib annotate --inclusive --tree=caller --auto=no callgrind.out.1234
  attrib annotate --show=Ir,D1mr --sort=D1mr -I ~/src/app callgrind.out.1234`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 {
				return errors.New("annotate needs a Callgrind file or a profile, or - for standard input.\nSee: attrib annotate --help")
			}
			if opts.Threshold, err = annotate.ParsePercent(threshold); err != nil {
				return fmt.Errorf("--threshold: %w", err)
			}
			if opts.Context < 0 {
				return errors.New("--context must be 0 or more")
			}
			style.Callers, style.Callees = tree == "caller" || tree == "both", tree == "calling" || tree == "both"
			if !style.Callers && !style.Callees && tree != "none" {
				return fmt.Errorf("--tree=%s: say none, caller, calling or both", tree)
			}
			opts.Files = args[1:]
			if asm {
				if !cmd.Flags().Changed("threshold") {
					opts.Threshold = asmThreshold
				}
				return a.disassemble(cmd.Context(), args[0], opts)
			}
			report, err := interruptible(cmd.Context(), func() (*annotate.Report, error) {
				in, err := profiles.Open(args[0], a.stdin)
				if err != nil {
					return nil, err
				}
				defer in.Close()
				costs, err := annotate.Read(in)
				if err != nil {
					return nil, err
				}
				return costs.Select(opts)
			})
			if err != nil {
				return err
			}
			a.warnAll(report.Warnings)
			a.out.Annotation(report, style)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.VarPF(yesNo{&opts.Inclusive}, "inclusive", "", "rank functions by their cost with their callees'").NoOptDefVal = "yes"
	flags.VarPF(yesNo{&opts.Auto}, "auto", "", "annotate the source of the functions listed").NoOptDefVal = "yes"
	flags.VarPF(yesNo{&style.Shares}, "show-percs", "", "show a percentage beside each cost").NoOptDefVal = "yes"
	flags.StringVar(&threshold, "threshold", "99", "list functions until they hold this `percent` of the cost")
	flags.StringSliceVar(&opts.Show, "show", nil, "the `events` to show (default: all)")
	flags.StringSliceVar(&opts.Sort, "sort", nil, "the `events` to sort by, each perhaps with its threshold: D1mr:90,Ir (default: those shown)")
	flags.StringVar(&tree, "tree", "none", "list each function's callers or callees: `none|caller|calling|both`")
	flags.IntVar(&opts.Context, "context", 8, "`lines` to show around each that has a cost")
	flags.StringArrayVarP(&opts.Include, "include", "I", nil, "look for source files in this `folder` too; repeatable")
	flags.BoolVar(&asm, "asm", false, "list instructions among their source lines; the threshold is then 90")
	cmd.MarkFlagsMutuallyExclusive("asm", "inclusive")
	cmd.MarkFlagsMutuallyExclusive("asm", "tree")
	cmd.MarkFlagsMutuallyExclusive("asm", "sort")
	return cmd
}

// asmThreshold is lower than the usual, since a function takes pages and not a line.
const asmThreshold = 90

func (a *app) disassemble(ctx context.Context, path string, opts annotate.Options) error {
	listed, err := interruptible(ctx, func() (*annotate.Assembly, error) {
		in, err := profiles.Open(path, a.stdin)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		return annotate.Disassemble(in, opts)
	})
	if err != nil {
		return err
	}
	a.warnAll(listed.Warnings)
	a.out.Disassembly(listed)
	return nil
}
