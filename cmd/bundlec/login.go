package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/oauth"
)

func (a *app) loginCommand() *cobra.Command {
	var (
		where     accountFlags
		scopes    []string
		noBrowser bool
		timeout   time.Duration
	)
	cmd := &cobra.Command{
		Use:   "login SERVER",
		Short: "Log in to a remote MCP server",
		Long: `Log in to a remote server with OAuth, in a browser. SERVER is its tool prefix, its key, or
BUNDLE:KEY, in the artifact or, if it has not been built yet, in the config. The tokens stay
in the state folder, and running gateways use them from their next request.

For a server with client credentials, this only checks that they work.`,
		Example: `  bundlec login linear
  bundlec login github --scope repo --no-browser`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, fmt.Errorf("it was not completed within %s", timeout))
			defer cancel()
			return a.withAccount(cmd, where, args[0], func(account *oauth.Account) error {
				err := account.Login(ctx, scopes, func(url string) {
					fmt.Fprintf(a.stderr, "To log in to %s, open this page:\n\n  %s\n\n", text.Line(args[0]), text.Line(url))
					if !noBrowser {
						a.openBrowser(url)
					}
				})
				if err != nil {
					return fmt.Errorf("cannot log in to %s: %w", args[0], err)
				}
				_, err = fmt.Fprintf(a.stdout, "Logged in to %s\n", text.Line(args[0]))
				return err
			})
		},
	}
	where.add(a, cmd)
	cmd.Flags().StringArrayVar(&scopes, "scope", nil, "ask for `SCOPE` too; may be repeated")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the page's address")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "give up after this long")
	return cmd
}

// openBrowser runs $BROWSER or, for a person at a terminal, the system's own.
func (a *app) openBrowser(url string) {
	command := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(command) > 0:
	case !isTerminal(a.stderr):
		return
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		command = []string{"xdg-open"}
	}
	_ = exec.Command(command[0], append(command[1:], url)...).Start() // the address has been printed
}
