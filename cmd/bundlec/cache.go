package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler/cache"
)

func (a *app) cacheCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "cache",
		Short: "Find or empty the cache of fetched sources",
		Long: `The cache holds git commits, downloaded archives and packages for all of a
user's projects. BUNDLEC_CACHE overrides its place.`,
		Example: "  bundlec cache dir\n  bundlec cache clean",
	}, a.cacheDirCommand(), a.cacheCleanCommand())
}

func (a *app) cacheDirCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "dir",
		Short:             "Print the cache's folder",
		Long:              "Print the cache's folder, whether or not it exists yet. It is the folder to keep between CI runs.",
		Example:           `  du -sh "$(bundlec cache dir)"`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			dir, err := cli.CacheDir()
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, dir)
			}
			return err
		},
	}
}

func (a *app) cacheCleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove everything from the cache",
		Long: `Remove everything that bundlec keeps in the cache, once no fetch is under way.
The next build fetches what it needs again. Other files in the folder are left alone.`,
		Example:           "  bundlec cache clean",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := cli.CacheDir()
			if err != nil {
				return err
			}
			freed, err := cache.Cache{Dir: dir}.Clean(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "Removed %.1f MiB from %s\n", float64(freed)/(1<<20), dir)
			}
			return err
		},
	}
}
