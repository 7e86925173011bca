name = "openai-curated"

bundle "a" { path = "./a" }
bundle "b" { path = "./b" }

mcp_server "search" {
  url                = "https://search.example/mcp"
  transport          = "streamable-http"
  headers            = { Authorization = "Bearer ${env.SEARCH_TOKEN}", X-Team = "core" }
  request_timeout_ms = 90000
}

target "claude" { gateway = false }
target "codex" { gateway = false }
target "cursor" { gateway = false }
target "openclaw" { gateway = false }
