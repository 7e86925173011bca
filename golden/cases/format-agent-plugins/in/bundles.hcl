bundle "tides" { path = "./tides" }
