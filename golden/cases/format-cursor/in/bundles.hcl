bundle "sales" {
  path    = "./sales"
  options = { CLIENT_ID = "public-id" }
}
