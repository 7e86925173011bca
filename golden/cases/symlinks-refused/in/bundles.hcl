bundle "p" { path = "./p" }
