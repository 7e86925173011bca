bundle "a" { path = "./a" }
bundle "b" { path = "./b" }
settings = { theme = "dark", limits = { files = 9 } }
