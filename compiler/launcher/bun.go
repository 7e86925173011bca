package launcher

// BunRun is the ways in which Bun runs a file, or a script of a package.json.
var BunRun = Syntax{
	forms:      []string{"bun run", "bun"},
	takesValue: oneOf("--cwd --shell --env-file -c --config -r --preload -F --filter --install"),
}
