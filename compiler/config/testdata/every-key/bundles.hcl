name      = "team"
platforms = ["linux/amd64", "darwin/arm64"]
python    = ["3.10", "3.12"]

variable "region" { default = "us" }
variable "timeout" { default = 1 }

locals {
  search = "https://${local.host}/mcp"
  host   = lower("SEARCH.example")
}

marketplace "official" {
  git    = "https://example.com/plugins"
  ref    = "main"
  subdir = "catalogue"
  format = "claude"
}

bundle "wordpress.com" { path = "./plugins/wp" }
bundle "notes" {
  archive = "./notes.tgz"
  enabled = false
}
bundle "hub" {
  marketplace   = "official"
  plugin        = "github"
  format        = "codex"
  only          = ["skill:*"]
  exclude       = [for name in ["triage", "old"] : "skill:${name}-*"]
  include_files = [".env.test"]
  exclude_files = ["docs/**"]
  options       = { region = var.region, token = env.HUB_TOKEN, debug = true }
  mcp_server "" {
    prefix = ""
    cwd    = "${bundle.root}/server"
    env    = { DATA = bundle.data, PORT = 8080, UNSET = null }
  }
}

mcp_server "search" {
  url                   = local.search
  transport             = "http"
  protocol_version      = "2025-11-25"
  headers               = { Authorization = format("Bearer %s", env.SEARCH_TOKEN) }
  connection_timeout_ms = var.timeout
  request_timeout_ms    = 60 * 1000
  oauth {
    client_id          = "bundlec"
    client_secret      = env.SECRET
    scopes             = ["read"]
    callback_port      = 8123
    metadata_url       = "https://search.example/meta"
    resource           = "https://search.example"
    client_credentials = true
    issuer             = "https://id.example"
    assume_pkce        = true
  }
}

lsp_server "go" {
  enabled                = true
  command                = "${home}/bin/gopls"
  args                   = ["--log=${env("LEVEL", "info")}", "$${LITERAL} $HOME $$", env("EMPTY", "")]
  pass_env               = ["GOFLAGS"]
  extension_to_language  = { ".go" = "go" }
  initialization_options = { z = 1, a = [0.1, 1e21, null] }
  settings               = { "<b>" = "&" }
  workspace_folder       = workspace
  shutdown_timeout_ms    = 500
  max_restarts           = 0
}

tools {
  profile         = "coding"
  allow           = []
  deny            = ["gh__delete_*"]
  max_name_length = 48
}
agent "reviewer" {
  tools { deny = ["bundle-mcp"] }
}
settings = {
  theme  = "dark"
  banner = <<-EOT
    two
    lines
  EOT
}

target "codex" { gateway = false }
target "claude" {}

policy {
  require_pinned       = true
  allowed_source_hosts = ["example.com"]
  allowed_url_hosts    = []
  allowed_commands     = ["node"]
  forbidden_kinds      = ["hooks"]
  forbidden_variables  = ["AWS_*"]
}
