name = "acme"

bundle "claude-review" {
  path    = "./review"
  exclude = ["skill:secret", "mcp-server:unwanted"]
}
bundle "notes" { path = "./notes" }
bundle "style" { path = "./style" }

tools {
  deny = ["tracker__*_forever"]
}
settings = { theme = "dark" }

target "claude" {}
target "codex" {}
target "cursor" {}
target "openclaw" {}
