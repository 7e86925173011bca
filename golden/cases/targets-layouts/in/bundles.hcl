name = "Café_tools"

bundle "dual" { path = "./dual" }
bundle "Solo_Skill" { path = "./solo" }

target "claude" {}
target "codex" {}
target "openclaw" {}
