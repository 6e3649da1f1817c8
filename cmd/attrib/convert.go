package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/trace/profiles"
)

func init() { commands = append(commands, newConvertCommand) }

func newConvertCommand(a *app) *cobra.Command {
	var output, event string
	var folded, toCallgrind bool
	cmd := &cobra.Command{
		Use:   "convert FILE… -o OUT",
		Short: "Turn Callgrind files into one pprof profile, or a profile into another format",
		Long: `Sums Callgrind or Cachegrind files, plain or gzipped, into one pprof profile.
A FILE of - is standard input, and an OUT of - is standard output.

Stacks are exact as far as the file has caller contexts (valgrind --separate-callers=N),
and estimated from the recorded calls beyond that. Self costs are always exact.

With --callgrind, or an OUT named callgrind.out.NAME or *.callgrind, it writes the Callgrind
format, which KCachegrind opens. That and --folded also take pprof profiles.`,
		Example: `  attrib convert callgrind.out.1234 -o app.pb.gz
  attrib convert callgrind.out.1234-* -o threads.pb.gz    # go tool pprof -tagfocus=thread=2 …
  attrib convert --folded --event Dr callgrind.out.1234 | flamegraph.pl > reads.svg
  attrib convert app.pb.gz -o callgrind.out.app && kcachegrind callgrind.out.app`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			toCallgrind = toCallgrind || !folded && namesCallgrind(output)
			if (folded || toCallgrind) && output == "" {
				output = "-"
			}
			if err := checkConvert(paths, output, event != "" && !folded); err != nil {
				return err
			}
			var data bytes.Buffer
			done, err := interruptible(cmd.Context(), func() (profiles.Conversion, error) {
				if folded {
					return profiles.Fold(&data, paths, a.stdin, event)
				}
				if toCallgrind {
					return profiles.Export(&data, paths, a.stdin)
				}
				// The standard library's gzip would take a tenth of the whole time.
				z, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
				done, err := profiles.Convert(z, paths, a.stdin)
				return done, errors.Join(err, z.Close())
			})
			if err != nil {
				return err
			}
			a.warnAll(done.Warnings)
			if output == "-" || output == "/dev/stdout" {
				if done.Estimated {
					a.log.Note("%s", profiles.EstimatedNote)
				}
				_, err = a.stdout.Write(data.Bytes())
				return err
			}
			if err := files.Write(output, data.Bytes()); err != nil {
				return err
			}
			a.out.Conversion(output, done)
			if toCallgrind {
				a.out.Line("  calls: %s", profiles.UncountedNote)
				a.out.Blank()
				a.out.Line("%s", format.Command("kcachegrind", output))
			} else if !folded {
				profiles.Remember(output)
				a.out.Blank()
				a.out.Line("%s", format.Command("attrib", "view", output))
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write")
	cmd.Flags().BoolVar(&folded, "folded", false, "write folded stacks, by default to standard output; also takes pprof profiles")
	cmd.Flags().StringVar(&event, "event", "", "with --folded, the event to write (default: the first)")
	cmd.Flags().BoolVar(&toCallgrind, "callgrind", false, "write the Callgrind format, by default to standard output; also takes pprof profiles")
	cmd.MarkFlagsMutuallyExclusive("folded", "callgrind")
	return cmd
}

// namesCallgrind reports whether a file's name asks for the Callgrind format.
func namesCallgrind(path string) bool {
	switch filepath.Ext(path) {
	case ".callgrind":
		return true
	case ".gz", ".pb", ".pprof", ".prof":
		return false
	}
	return strings.HasPrefix(filepath.Base(path), "callgrind.out")
}

func checkConvert(paths []string, output string, strayEvent bool) error {
	switch {
	case len(paths) == 0:
		return errors.New("convert needs a file to read, or - for standard input.\nSee: attrib convert --help")
	case output == "":
		return errors.New("convert needs a file to write.\nAdd -o profile.pb.gz")
	case strayEvent:
		return errors.New("--event goes with --folded: a profile holds every event")
	}
	target, _ := os.Stat(output)
	for _, path := range paths {
		if source, err := os.Stat(path); err == nil && source.Mode().IsRegular() && os.SameFile(source, target) {
			return fmt.Errorf("%s is both read and written.\nChoose another name after -o", path)
		}
	}
	return nil
}

// interruptible runs a job that only reads, and that may be blocked on a pipe,
// and abandons it if ctx ends.
func interruptible[T any](ctx context.Context, read func() (T, error)) (result T, err error) {
	// Nearly all that such a job allocates stays in use, so early collections
	// only cost time. The ballast, which is never touched, puts off the first.
	defer runtime.KeepAlive(make([]byte, 128<<20))
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	done := make(chan func() (T, error), 1)
	go func() {
		result, err := read()
		done <- func() (T, error) { return result, err }
	}()
	select {
	case outcome := <-done:
		return outcome()
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
