bundle "b" { path = "./b" }
