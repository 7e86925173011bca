# Every mistake is reported in one run, those that need the bundle's files too.
bundle "p" {
  path    = "p"
  exclude = ["command:reveiw"]
}
bundle "q" { marketplace = "official" }

mcp_server "search" {
  url     = "https://search.example/mcp"
  headers = { Authorization = "Bearer ${TOKEN}" }
}

tools { profil = "coding" }
