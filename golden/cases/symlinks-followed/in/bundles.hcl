# Links to elsewhere in the marketplace become files.
marketplace "market" { path = "./market" }
bundle "p" { marketplace = "market" }
