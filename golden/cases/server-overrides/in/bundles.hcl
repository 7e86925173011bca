bundle "kit" {
  path    = "./kit"
  options = { region = "eu", token = "${env.KIT_TOKEN}" }
  mcp_server "github" {
    prefix             = "gh"
    env                = { LOG = "debug" }
    request_timeout_ms = 5000
  }
}
mcp_server "search" {
  url       = "https://me:hunter2@search.example/mcp?key=abc"
  transport = "http"
  headers   = { Authorization = "Bearer ${env.SEARCH_TOKEN}" }
}
mcp_server "legacy" { url = "https://legacy.example/sse" }
lsp_server "go" {
  command               = "gopls"
  extension_to_language = { ".go" = "go" }
}
tools {
  profile = "coding"
  deny    = ["gh__delete_*", "lsp_references_go"]
}
agent "reviewer" {
  tools { deny = ["bundle-mcp"] }
}
agent "idle" {
  tools { profile = "minimal" }
}
