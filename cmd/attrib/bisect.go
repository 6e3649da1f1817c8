package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/study/bisect"
	"github.com/attrib/attrib/internal/terminal"
)

func init() { commands = append(commands, newBisectCommand) }

type bisectFlags struct {
	suite     suiteFlags
	measure   measureFlags
	output    outputFlags
	good, bad string
	metric    string
	gate      gateFlags
}

func newBisectCommand(a *app) *cobra.Command {
	f := &bisectFlags{}
	cmd := &cobra.Command{
		Use:   "bisect ID --good COMMIT",
		Short: "Find the commit at which a case's count rose past a limit",
		Long: `Counts one case at commits between --good and --bad, and finds the first at
which the count is past the limit, measured from --good. It then shows that
commit's lines and functions, and whether the clock agrees.

Commits are built in temporary checkouts, with today's harness; those that do
not build are skipped. It exits 0 with a commit, and 2 if there is none to find.`,
		Example: `  attrib bisect parse.small --good v1.2.0
  attrib bisect parse.small --good main~64 --bad main --limit 5%
  attrib bisect parse.small --good v1.2.0 --limit allocs=0
  attrib bisect Quote --go ./strconv --good HEAD~20 --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" || f.good == "" {
				return errors.New("bisect takes one case's id and a good commit, such as: attrib bisect parse.small --good v1.2.0")
			}
			return nil
		},
		ValidArgsFunction: f.suite.completeCases,
		PreRunE:           needLinux,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.suite.add(cmd)
	f.measure.addCounting(cmd, &f.suite.source)
	f.measure.addClock(cmd)
	f.output.addForAnswer(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.good, "good", "", "a `commit` whose count is right")
	flags.StringVar(&f.bad, "bad", "HEAD", "a later `commit` whose count is too high")
	f.gate.addLimit(cmd, "the `amount` by which the count may rise: 1%, a number of instructions, or METRIC=AMOUNT (default: the case's in [limits], else 1%)")
	flags.StringVar(&f.metric, "metric", "", "follow this `figure` in place of instructions, such as allocs, bytes or peak")
	return cmd
}

func (f *bisectFlags) spec(cmd *cobra.Command, id string) (pipeline.Spec, error) {
	spec, err := f.suite.spec(cmd)
	if err := cmp.Or(f.output.check(), err); err != nil {
		return spec, err
	}
	spec.Choice.One, spec.Gate = id, f.gate.rules
	spec.Profiles, spec.OutDir = pipeline.AllCases, f.output.dir
	return f.measure.counted(spec, pipeline.AllCases)
}

func (f *bisectFlags) run(cmd *cobra.Command, a *app, id string) error {
	spec, err := f.spec(cmd, id)
	if err != nil {
		return err
	}
	b, err := bisect.Case(cmd.Context(), spec, f.good, f.bad, f.metric, a.log, func(step bisect.Step) { a.log.Note("%s", terminal.BisectStep(step)) })
	if err != nil {
		return err
	}
	if !b.Outcome.Found {
		advice := "Give a smaller --limit, or an earlier --good"
		if b.Dirty {
			advice += "; for a change that is not committed, use attrib case --baseline HEAD"
		}
		return fmt.Errorf("%s did not rise past %s: %s.\n%s", b.Key, b.Bound(), terminal.BisectRange(b.Outcome), advice)
	}
	err = f.output.write(a, b.Run, bisectAnswer(b), func() {
		a.out.Bisect(b.Key, b.Bound(), b.Outcome, b.Layout)
		a.out.Blank()
		a.out.Run(b.Run)
	})
	_, verdict := new(gate.Gate).Apply(b.Run)
	return errors.Join(err, a.conclude(verdict))
}

// bisectAnswer returns the keys that bisect adds to its run document.
func bisectAnswer(b *bisect.Bisection) any {
	o := b.Outcome
	type step struct {
		Hash    string         `json:"hash"`
		Verdict bisect.Verdict `json:"verdict"`
		Count   float64        `json:"count,omitempty"`
		Spread  float64        `json:"count_spread,omitempty"`
		Reason  string         `json:"reason,omitempty"`
	}
	hashes := func(commits []checkout.Commit) []string {
		list := []string{}
		for _, c := range commits {
			list = append(list, c.Hash)
		}
		return list
	}
	doc := struct {
		Commit    string   `json:"commit"`
		Subject   string   `json:"subject"`
		Good      string   `json:"good"`
		Bad       string   `json:"bad"`
		Limit     string   `json:"limit"`
		Metric    string   `json:"metric,omitempty"`
		Merge     string   `json:"merge,omitempty"`
		Crept     bool     `json:"crept"`
		RoseAgain bool     `json:"rose_again"`
		Suspects  []string `json:"suspects"`
		Layout    []string `json:"layout"`
		Steps     []step   `json:"steps"`
	}{
		Commit: o.First.Commit.Hash, Subject: o.First.Commit.Subject, Good: o.Good.Commit.Hash, Bad: o.Bad.Commit.Hash,
		Limit: b.Limit.String(), Metric: b.Metric, Crept: o.Crept, RoseAgain: o.RoseAgain, Suspects: hashes(o.Suspects), Layout: hashes(b.Layout),
	}
	if o.Merge != nil {
		doc.Merge = o.Merge.Hash
	}
	for _, s := range o.Steps {
		doc.Steps = append(doc.Steps, step{s.Commit.Hash, s.Verdict, s.Count.Value, s.Count.Spread, s.Reason})
	}
	return doc
}
