package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/suite/starter"
)

func init() { commands = append(commands, newKitCommand) }

func newKitCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "kit " + strings.Join(starter.Languages, "|") + " [DIR]",
		Short: "Copy a language's kit into your project, or refresh the copy",
		Long: `kit writes the source that turns a program into a worker. Go and Rust workers
need a copy. The others find the kit by themselves when attrib builds or runs
them; a copy is for editors, type checkers and builds by hand.`,
		Example: `  attrib kit go bench         # writes the package bench/attrib
  attrib kit rust bench/src
  attrib kit c bench`,
		Args:      languageAndDir,
		ValidArgs: starter.Languages,
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := starter.CopyKit(args[0], dirArg(args), force)
			a.out.Written(written)
			return err
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a file of the kit's name that is not the kit")
	return cmd
}
