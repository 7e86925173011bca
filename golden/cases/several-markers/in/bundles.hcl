bundle "by-order" { path = "./market/both" }
bundle "by-format" {
  path   = "./market/both"
  format = "cursor"
}
bundle "native-half" {
  path   = "./native"
  format = "claude"
}

marketplace "first" { path = "./market" }
bundle "by-first-catalogue" {
  marketplace = "first"
  plugin      = "both"
}
marketplace "chosen" {
  path   = "./market"
  format = "codex"
}
bundle "by-chosen-catalogue" {
  marketplace = "chosen"
  plugin      = "both"
}
