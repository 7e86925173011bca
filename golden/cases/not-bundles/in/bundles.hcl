bundle "native" { path = "./native" }
bundle "packaged" { path = "./packaged" }
bundle "folder" { path = "./folder" }
bundle "market" { path = "./market" }
