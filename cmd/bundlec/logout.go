package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/oauth"
)

func (a *app) logoutCommand() *cobra.Command {
	var where accountFlags
	cmd := &cobra.Command{
		Use:   "logout SERVER",
		Short: "Forget the login to a remote MCP server",
		Long: `Delete a server's tokens from the state folder, and have them revoked if its authorization
server offers that. Running gateways stop using them at once.`,
		Example: "  bundlec logout linear",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withAccount(cmd, where, args[0], func(account *oauth.Account) error {
				wasLoggedIn, err := account.Logout(cmd.Context())
				if errors.Is(err, oauth.ErrNotRevoked) {
					fmt.Fprintf(a.stderr, "warning: %v\n", err)
				} else if err != nil {
					return err
				}
				outcome := "Not logged in to"
				if wasLoggedIn {
					outcome = "Logged out of"
				}
				_, err = fmt.Fprintln(a.stdout, outcome, text.Line(args[0]))
				return err
			})
		},
	}
	where.add(a, cmd)
	return cmd
}
