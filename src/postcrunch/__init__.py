"""Exact answers from dumps of social posts: `postcrunch.open("dump.json").authors(top=10)`."""

import importlib
from typing import TYPE_CHECKING, Any

from postcrunch.errors import InputError, LimitError, PostcrunchError

if TYPE_CHECKING:
    from postcrunch.library.dataset import Dataset, open
else:

    def __getattr__(name: str) -> Any:
        """So that `postcrunch --help` imports none of the engine."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("postcrunch.library.dataset"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = ["Dataset", "InputError", "LimitError", "PostcrunchError", "open"]
