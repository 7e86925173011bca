bundle "kit" {
  path    = "./kit"
  exclude = ["mcp-server:mcp", "hooks:hooks", "skill:climber", "lsp-server:slow"]
}
