bundle "kit" { path = "./kit" }
policy {
  require_pinned      = true
  allowed_commands    = ["node"]
  allowed_url_hosts   = ["*.corp.example"]
  forbidden_kinds     = ["hooks"]
  forbidden_variables = ["AWS_*"]
}
