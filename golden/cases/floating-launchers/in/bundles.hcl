bundle "p" { path = "./p" }
bundle "bun" { path = "./bun" }

mcp_server "own" {
  command = "go"
  args    = ["run", "code.example/server@latest"]
}
