package main

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/host/files"
)

func init() { commands = append(commands, newCacheCommand) }

func newCacheCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show or empty the cache of built workers and counts",
		Long: `Shows where built workers and remembered counts are kept, and how much room they
take. Past its limit the cache drops what was unused for longest. ATTRIB_CACHE
moves it, and ATTRIB_CACHE_LIMIT sets the limit.`,
		Example: "  attrib cache\n  attrib cache clean",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := files.CacheDir()
			if err != nil {
				return err
			}
			limit, err := cache.Limit()
			if err != nil {
				return err
			}
			used, err := cache.Size()
			if err == nil {
				a.out.Line("%s: %s of at most %s", format.Text(dir), humanize.IBytes(uint64(used.Bytes)), humanize.IBytes(uint64(limit)))
			}
			return err
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "clean",
		Short:   "Remove everything that no running attrib is using",
		Example: "  attrib cache clean",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			removed, err := cache.Trim(0)
			if err == nil {
				a.out.Line("removed %s", humanize.IBytes(uint64(removed.Bytes)))
			}
			return err
		},
	})
	return cmd
}
