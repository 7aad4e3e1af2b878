"""What people say to a handle. See docs/trends.md."""

from postcrunch.analyses.trends.analysis import Trends

__all__ = ["Trends"]
