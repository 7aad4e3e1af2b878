"""The report as one file, made of the same cards."""
