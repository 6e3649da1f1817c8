package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func init() { commands = append(commands, newManCommand) }

func newManCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Print the man page",
		Example: "  attrib man | man -l -",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(a.stdout, manPage(cmd.Root()))
			return err
		},
	}
}

// manPage holds every command's help. cobra's own generator reads help as
// Markdown, which would eat the stars of a glob.
func manPage(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH ATTRIB 1 \"\" \"attrib %s\"\n.nh\n.ad l\n", roff(root.Version))
	fmt.Fprintf(&page, ".SH NAME\nattrib \\- %s\n", roff(root.Short))
	page.WriteString(".SH SYNOPSIS\n.B attrib\n.I command\n.RI [ flags ]\n.SH DESCRIPTION\n")
	describe(&page, root)
	page.WriteString(".SH COMMANDS\n")
	describeCommands(&page, root)
	return page.String()
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(page, ".SS\n%s\n%s.\n", roff(cmd.UseLine()), roff(strings.TrimSuffix(cmd.Short, ".")))
		// The packages install the completions, so cobra's instructions would mislead.
		if cmd.Name() != "completion" {
			describe(page, cmd)
			describeCommands(page, cmd)
		}
	}
}

func describe(page *strings.Builder, cmd *cobra.Command) {
	for paragraph := range strings.SplitSeq(cmd.Long, "\n\n") {
		if paragraph != "" {
			fmt.Fprintf(page, ".PP\n%s\n", roff(paragraph))
		}
	}
	if cmd.Example != "" {
		fmt.Fprintf(page, ".PP\n.EX\n%s\n.EE\n", roff(cmd.Example))
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		// pflag alone knows which defaults are worth showing.
		one := pflag.NewFlagSet("", pflag.ContinueOnError)
		one.AddFlag(flag)
		name, usage, _ := strings.Cut(strings.TrimSpace(one.FlagUsages()), "  ")
		fmt.Fprintf(page, ".TP\n.B %s\n%s\n", roff(name), roff(strings.TrimSpace(usage)))
	})
}

// roff escapes text so that it is shown as typed, and can be pasted into a shell.
func roff(text string) string {
	var out strings.Builder
	last := '\n'
	for _, r := range text {
		switch {
		case r == '.' && last == '\n':
			out.WriteString(`\&.`)
		case r == '-':
			out.WriteString(`\-`)
		case r > '~':
			fmt.Fprintf(&out, `\[u%04X]`, r)
		case roffNames[r] != "":
			out.WriteString(`\(` + roffNames[r])
		default:
			out.WriteRune(r)
		}
		last = r
	}
	return out.String()
}

var roffNames = map[rune]string{'\\': "rs", '\'': "aq", '"': "dq", '`': "ga", '^': "ha", '~': "ti"}
