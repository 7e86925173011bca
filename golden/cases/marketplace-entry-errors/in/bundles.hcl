marketplace "market" { path = "./market" }

bundle "unknown" { marketplace = "market" }
bundle "runs" { marketplace = "market" }
bundle "outside" { marketplace = "market" }
bundle "removed" { marketplace = "market" }
bundle "unknwon" { marketplace = "market" }
