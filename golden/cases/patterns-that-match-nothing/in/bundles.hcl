bundle "kit" {
  path    = "./kit"
  exclude = ["skill:reveiw", "review", "skils:*"]
  options = { regoin = "eu" }
  mcp_server "githb" { prefix = "gh" }
}
tools {
  deny = ["github__delete_*", "gihub__delete_*", "bundle-mpc"]
}
