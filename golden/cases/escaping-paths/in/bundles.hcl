bundle "claude" { path = "./claude" }
bundle "codex" { path = "./codex" }
bundle "cursor" { path = "./cursor" }
