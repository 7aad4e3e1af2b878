"""Paths to scanned chunks: folders, globs, stdin, archives, compression and byte ranges."""
