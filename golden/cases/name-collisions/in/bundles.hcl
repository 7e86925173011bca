bundle "second" { path = "./second" }
bundle "first" { path = "./first" }
