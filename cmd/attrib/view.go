package main

import (
	"slices"

	pprof "github.com/google/pprof/profile"
	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/internal/trace/viewer"
	"github.com/attrib/attrib/profile"
)

func init() { commands = append(commands, newViewCommand) }

func newViewCommand(a *app) *cobra.Command {
	var (
		base      string
		port      int
		noBrowser bool
		include   []string
	)
	cmd := &cobra.Command{
		Use:   "view [FILE]",
		Short: "Open a profile or a Callgrind file in the browser",
		Long: `Serves pprof's web interface on loopback until interrupted, and opens its flame graph.
With no FILE, it shows the profile that attrib wrote last.`,
		Example: `  attrib view
  attrib view callgrind.out.1234 -I ~/src/app
  attrib view after.pb.gz --base before.pb.gz
  attrib view --port 8080 --no-browser     # then: ssh -L 8080:127.0.0.1:8080 …`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				last, err := profiles.Last()
				if err != nil {
					return err
				}
				args = []string{last}
			}
			p, err := interruptible(cmd.Context(), func() (*pprof.Profile, error) { return a.loadView(args[0], base) })
			if err != nil {
				return err
			}
			a.warnAll(profiles.Warnings(p))
			if slices.Contains(p.Comments, profiles.EstimatedNote) {
				a.log.Note("%s", profiles.EstimatedNote)
			}
			subject := viewer.NewSubject(p, args[0], base, profiles.SourcesOf(args[0], include))
			a.warnAll(subject.Warnings)
			listener, err := viewer.Listen(port)
			if err != nil {
				return err
			}
			defer listener.Close()
			return viewer.Serve(cmd.Context(), listener, subject, func() {
				a.out.Line("%s is at %s", format.Text(args[0]), a.out.Bold(viewer.URL(listener)))
				a.log.Note("Ctrl-C stops the server")
				if !noBrowser {
					viewer.OpenBrowser(viewer.URL(listener))
				}
			})
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "show the difference from this older `file`")
	cmd.Flags().IntVar(&port, "port", 0, "the port on 127.0.0.1 (default: a free one)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	cmd.Flags().StringArrayVarP(&include, "include", "I", nil, "look for source files in this `folder` too; repeatable")
	return cmd
}

func (a *app) loadView(path, base string) (*pprof.Profile, error) {
	in, err := profiles.Open(path, a.stdin)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	now, err := in.Profile()
	if err != nil || base == "" {
		return now, err
	}
	was, err := profiles.Load(base)
	if err != nil {
		return nil, err
	}
	wasCalls, nowCalls := profiles.OriginOf(was).Calls, profiles.OriginOf(now).Calls
	if wasCalls == nowCalls {
		return profile.Diff(was, now)
	}
	// Totals over different numbers of calls have nothing in common, so each side is divided by its own.
	difference, err := profile.Diff(profiles.WithPerCall(was), profiles.WithPerCall(now))
	if err == nil && min(wasCalls, nowCalls) == 0 {
		// Only one side says how many calls it holds.
		difference.Comments = slices.DeleteFunc(difference.Comments, profiles.TellsCalls)
	}
	return difference, err
}
