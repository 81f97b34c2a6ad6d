"""Settings, the transitions between them, undo history, links and saved files."""
