bundle "kit" {
  path    = "./kit"
  exclude = ["skill:plan"]
}
policy { forbidden_kinds = ["hooks"] }
