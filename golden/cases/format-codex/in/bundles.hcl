bundle "notes" { path = "./notes" }
