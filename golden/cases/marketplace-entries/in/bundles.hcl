marketplace "market" { path = "./market" }

bundle "go-lsp" { marketplace = "market" }
bundle "one" { marketplace = "market" }
bundle "old-two" { marketplace = "market" }
