bundle "kit" {
  path    = "./kit"
  options = { token = "hunter2" }
}
mcp_server "partial" { prefix = "p" }
mcp_server "piped" {
  command = "server"
  headers = { Accept = "text/plain" }
}
mcp_server "typo" {
  url       = "https://a.example/mcp"
  transport = "streamable_htp"
  prefix    = "1st"
}
