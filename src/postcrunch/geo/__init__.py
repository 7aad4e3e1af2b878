"""Place names and points to regions."""
