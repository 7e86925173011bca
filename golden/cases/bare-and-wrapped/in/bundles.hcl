bundle "bare" { path = "./bare" }
bundle "wrapped" { path = "./wrapped" }
bundle "nested" { path = "./nested" }
bundle "none" { path = "./none" }
