"""Local search, and the focused colony that is built on it."""
