"""Exact answers from dumps of social posts: `postcrunch.open("dump.json").authors(top=10)`."""

import os
from typing import TYPE_CHECKING, Any

from postcrunch.errors import InputError, PostcrunchError

if TYPE_CHECKING:
    from postcrunch.dataset import Dataset

__all__ = ["InputError", "PostcrunchError", "open"]


def open(*sources: str | os.PathLike[str], **options: Any) -> "Dataset":
    """Files, folders, globs, `-` or stores. Nothing is read until a question is asked.

    The options are those that all commands share, with `_` for `-`.
    """
    from postcrunch.dataset import Dataset  # here, so that `--help` imports none of the engine

    return Dataset(sources, options)
