bundle "most" {
  path    = "./kit"
  exclude = ["skill:triage-*", "mcp-server:broken", "rule:*"]
  mcp_server "spare" { enabled = false }
}
bundle "little" {
  path = "./kit"
  only = ["skill:review", "command:*"]
}
bundle "off" {
  path    = "./absent"
  enabled = false
}
