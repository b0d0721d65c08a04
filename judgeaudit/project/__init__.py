"""Works out where a project stands, from the files that its judgeaudit.toml names."""
