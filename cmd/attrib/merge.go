package main

import (
	"github.com/spf13/cobra"

	"github.com/attrib/attrib/store"
)

func init() { commands = append(commands, newMergeCommand) }

func newMergeCommand(a *app) *cobra.Command {
	var output outputFlags
	var limits gateFlags
	cmd := &cobra.Command{
		Use:   "merge SHARD…",
		Short: "Join the shards of a run",
		Long: `Join the runs that --shard I/N saved, and judge the clock anew with Holm's
correction over the whole. A shard that is missing, repeated or from another run
is refused. Limits that the shards were given still count.`,
		Example: `  attrib count --baseline main --shard 1/2 --save 1.json   # on one machine
  attrib count --baseline main --shard 2/2 --save 2.json   # on another
  attrib merge 1.json 2.json --limit 1% --format markdown`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			if err := output.check(); err != nil {
				return err
			}
			var shards []*store.Run
			for _, path := range paths {
				shard, err := store.ReadFile(path)
				if err != nil {
					return err
				}
				shards = append(shards, shard)
			}
			run, err := store.Merge(shards...)
			if err != nil {
				return err
			}
			return a.gateAndWrite(run, limits, &output, func(run *store.Run) {
				a.out.Run(run)
				a.out.Groups(run)
			})
		},
	}
	output.add(cmd)
	limits.add(cmd)
	return cmd
}
