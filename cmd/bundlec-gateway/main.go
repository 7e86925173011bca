// Bundlec-gateway serves an artifact that bundlec has built to MCP clients. It is
// "bundlec serve" without the compiler.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/cmd/internal/serve"
)

const name = "bundlec-gateway"

func main() { os.Exit(cli.ExitCode(os.Stderr, name, run())) }

func run() error {
	var flags serve.Flags
	set := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.AddAll(set)
	directory := set.StringP("directory", "C", ".", "run as if started in `DIR`")
	version := set.Bool("version", false, "print the version")
	help := set.BoolP("help", "h", false, "print this help")

	switch err := set.Parse(os.Args[1:]); {
	case err != nil:
		return cli.Usagef("%w", err)
	case *help:
		fmt.Printf("%s\n\nUsage:\n  %s [DIR] [flags]\n\nFlags:\n%s", serve.About, name, set.FlagUsages())
		return nil
	case *version:
		fmt.Println(name, cli.Version())
		return nil
	case set.NArg() > 1:
		return cli.Usagef("accepts at most 1 folder, received %d arguments", set.NArg())
	}
	if err := cli.ChangeDir(*directory); err != nil {
		return err
	}
	ctx, stop := cli.InterruptContext()
	defer stop()
	return flags.Run(ctx, set.Arg(0))
}
