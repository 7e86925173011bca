bundle "self" {
  path          = "."
  include_files = [".env.test"]
  exclude_files = ["notes"]
}
