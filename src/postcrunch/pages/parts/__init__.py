"""What several pages show: a timeline, a ranking, a post."""
