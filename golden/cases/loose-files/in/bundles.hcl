bundle "loose" { path = "./loose" }
bundle "hookless" { path = "./hookless" }
