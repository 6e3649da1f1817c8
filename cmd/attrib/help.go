package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A heading gathers some commands or flags in the help.
type heading struct{ title, names string }

func (h heading) has(name string) bool { return slices.Contains(strings.Fields(h.names), name) }

// jobs holds the commands by what they are for.
var jobs = []heading{
	{"Measure, compare and gate", "case count list"},
	{"Find a regression", "history bisect growth audit"},
	{"Set backends side by side", "report differential"},
	{"Read a profile", "record view annotate convert"},
	{"Work with saved runs", "show compare merge"},
	{"Set up", "init kit doctor cache"},
}

// purposes holds the flags that several commands share. Any other is its command's own, and comes first.
var purposes = []heading{
	{"What to measure", "go cargo pytest suite worker catalog tags env timeout"},
	{"Which cases", "case area op bits backend shard"},
	{"What to compare with", "baseline baseline-worker compare"},
	{"The gate", "limit strict fail-slower"},
	{"Counting", "calls fresh isolate jobs depth cache-sim engine events valgrind-option"},
	{"The clock", "no-clock clock-all pairs rounds cpu alpha threshold"},
	{"Output", "json format save out profiles"},
}

// fewFlags are read more easily in one list than under headings.
const fewFlags = 12

// synonyms gives the flag that a command has, for the common spelling of the same idea.
var synonyms = map[string]map[string]string{
	"differential": {"baseline": "reference"},
	"view":         {"baseline": "base"},
	"bisect":       {"baseline": "good"},
	"convert":      {"metric": "event"},
	"compare":      {"metric": "event"},
}

// arrangeHelp groups the commands by job and their flags by purpose, and has them accept the common spellings.
func arrangeHelp(root *cobra.Command) {
	for _, job := range jobs {
		root.AddGroup(&cobra.Group{ID: job.title, Title: job.title + ":"})
	}
	for _, cmd := range root.Commands() {
		if at := slices.IndexFunc(jobs, func(job heading) bool { return job.has(cmd.Name()) }); at >= 0 {
			cmd.GroupID = jobs[at].title
		}
		for common, own := range synonyms[cmd.Name()] {
			addSynonym(cmd.Flags(), common, own)
		}
	}
	cobra.AddTemplateFunc("flagsByPurpose", flagsByPurpose)
	cobra.AddTemplateFunc("buildText", buildText)
	const plain = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plain, "{{flagsByPurpose .LocalFlags}}", 1))
	root.SetVersionTemplate("attrib version {{.Version}}\n{{buildText}}\n")
}

func addSynonym(flags *pflag.FlagSet, common, own string) {
	flags.Lookup(own).Usage += fmt.Sprintf(" (or --%s)", common)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == common {
			name = own
		}
		return pflag.NormalizedName(name)
	})
}

// flagsByPurpose returns the help on a command's flags.
func flagsByPurpose(all *pflag.FlagSet) string {
	var rest []*pflag.Flag
	all.VisitAll(func(flag *pflag.Flag) { rest = append(rest, flag) })
	if len(rest) <= fewFlags {
		return flagSection("Flags", rest)
	}
	var sections []string
	for _, purpose := range purposes {
		var flags []*pflag.Flag
		for name := range strings.FieldsSeq(purpose.names) {
			if at := slices.IndexFunc(rest, func(flag *pflag.Flag) bool { return flag.Name == name }); at >= 0 {
				flags = append(flags, rest[at])
				rest = slices.Delete(rest, at, at+1)
			}
		}
		if len(flags) > 0 {
			sections = append(sections, flagSection(purpose.title, flags))
		}
	}
	return strings.Join(slices.Insert(sections, 0, flagSection("Flags", rest)), "\n\n")
}

func flagSection(title string, flags []*pflag.Flag) string {
	const width = 120
	set := pflag.NewFlagSet(title, pflag.ContinueOnError)
	set.SortFlags = false
	for _, flag := range flags {
		set.AddFlag(flag)
	}
	return title + ":\n" + strings.TrimRight(set.FlagUsagesWrapped(width), "\n")
}
