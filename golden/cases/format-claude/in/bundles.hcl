bundle "review" {
  path    = "./review"
  options = { token = "${env.REVIEW_TOKEN}" }
}
bundle "manifestless" { path = "./manifestless" }
