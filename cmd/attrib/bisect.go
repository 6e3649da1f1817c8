package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/study/bisect"
	"github.com/attrib/attrib/internal/terminal"
)

func init() { commands = append(commands, newBisectCommand) }

const defaultBisectLimit = "1%"

type bisectFlags struct {
	suite     suiteFlags
	measure   measureFlags
	output    outputFlags
	good, bad string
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
  attrib bisect Quote --go ./strconv --good HEAD~20 --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || f.good == "" {
				return errors.New("bisect takes one case's id and a good commit, such as: attrib bisect parse.small --good v1.2.0")
			}
			return nil
		},
		ValidArgsFunction: f.suite.completeCases,
		PreRunE:           needLinux,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.output.check(); err != nil {
				return err
			}
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return f.run(cmd.Context(), a, j, args[0])
		},
	}
	f.suite.add(cmd)
	f.measure.addCounting(cmd)
	f.measure.addClock(cmd)
	f.output.addDocument(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.good, "good", "", "a `commit` whose count is right")
	flags.StringVar(&f.bad, "bad", "HEAD", "a later `commit` whose count is too high")
	f.gate.addLimit(cmd, "the `amount` by which the count may rise: 1%, or a number of instructions (default: the case's in [limits], else 1%)")
	return cmd
}

func (f *bisectFlags) run(ctx context.Context, a *app, j *job.Job, id string) error {
	limits, err := f.gate.gate(j.Suite.Limits())
	if err != nil {
		return err
	}
	if j.Worker != "" || j.Builder.Repo == nil {
		return errors.New("bisect builds commits of the project.\nRun it in a git repository, with an attrib.toml or with --go PACKAGES")
	}
	good, errGood := j.Resolve(ctx, f.good)
	bad, errBad := j.Resolve(ctx, f.bad)
	if err := errors.Join(errGood, errBad); err != nil {
		return err
	}
	plan, err := f.measure.settle(ctx, j, job.AllCases, job.AllCases, f.output.dir)
	if err != nil {
		return err
	}
	target, err := j.TargetAt(ctx, id, bad)
	if err != nil {
		return err
	}
	limit, ok := limits.Limit(target.ID)
	if !ok {
		limit, _ = gate.ParseLimit(defaultBisectLimit)
	}
	b, err := j.Bisect(ctx, target, good, bad, limit, plan, func(step bisect.Step) { a.log.Note("%s", terminal.BisectStep(step)) })
	if err != nil {
		return err
	}
	if !b.Found {
		advice := "Give a smaller --limit, or an earlier --good"
		if dirty, _ := j.Builder.Repo.Dirty(ctx); dirty {
			advice += "; for a change that is not committed, use attrib case --baseline HEAD"
		}
		return fmt.Errorf("%s did not rise past %s: %s.\n%s", target.Key(), limit, terminal.BisectRange(b.Outcome), advice)
	}
	err = f.output.writeDocument(a, b.Run, bisectDocument(b, limit), func() {
		a.out.Bisect(target.Key(), limit.String(), b.Outcome, b.Layout)
		a.out.Blank()
		a.out.Run(b.Run)
	})
	return errors.Join(err, a.conclude(new(gate.Gate).Apply(b.Run)))
}

func bisectDocument(b *job.Bisection, limit gate.Limit) any {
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
		Merge     string   `json:"merge,omitempty"`
		Crept     bool     `json:"crept"`
		RoseAgain bool     `json:"rose_again"`
		Suspects  []string `json:"suspects"`
		Layout    []string `json:"layout"`
		Steps     []step   `json:"steps"`
	}{
		Commit: b.First.Commit.Hash, Subject: b.First.Commit.Subject, Good: b.Good.Commit.Hash, Bad: b.Bad.Commit.Hash,
		Limit: limit.String(), Crept: b.Crept, RoseAgain: b.RoseAgain, Suspects: hashes(b.Suspects), Layout: hashes(b.Layout),
	}
	if b.Merge != nil {
		doc.Merge = b.Merge.Hash
	}
	for _, s := range b.Steps {
		doc.Steps = append(doc.Steps, step{s.Commit.Hash, s.Verdict, s.Count.Value, s.Count.Spread, s.Reason})
	}
	return doc
}
