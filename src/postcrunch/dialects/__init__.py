"""What records mean: one small file for each format. See docs/new-dialect.md."""

from postcrunch.dialects.base import (
    Broken,
    Dialect,
    FileFormat,
    Hints,
    Page,
    Table,
    Unread,
    accounts,
    deletions,
    edges,
    notices,
    posts,
    versions,
)

__all__ = [
    "Broken",
    "Dialect",
    "FileFormat",
    "Hints",
    "Page",
    "Table",
    "Unread",
    "accounts",
    "deletions",
    "edges",
    "notices",
    "posts",
    "versions",
]
