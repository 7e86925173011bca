// Package floating finds the commands that may download different code on different days.
//
// It starts at what a component declares, and follows that through shells and into the
// bundle's scripts. It runs nothing, and so finds only what an author wrote plainly.
package floating

import (
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
)

// Finding is a download that floats.
type Finding struct {
	// Why is the rest of a sentence that starts with "The server".
	Why string
	// Remedy is what would fix the code, as an order. A word in capitals is for the user to fill in.
	Remedy string
	// Args, unless nil, are the arguments with which a server's own command follows the Remedy.
	Args []template.Template
	// Pos is the line of a script. It is zero if the command is in the component's declaration.
	Pos diag.Pos
	// OwnCommand says that it is a server's own command, with no shell or script before it.
	OwnCommand bool
	// Vendorable says that a launcher.Ecosystem would stand in for the command, if it were a server's own.
	Vendorable bool
	// OwnDependencies says that what it fetches may be no more than the bundle's package.json lists.
	OwnDependencies bool
}

// floats describes a download that no spelling of its operands would fix.
func floats(what, how string) *Finding {
	return &Finding{
		Why:    "fetches " + what + " with " + how + " when it runs, so the lock does not cover that code",
		Remedy: "run a program that the bundle ships or that you install beforehand",
	}
}
