"""A method for each analysis in the registry. methods.pyi shows the same to editors and mypy."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from postcrunch.analyses import ANALYSES, analysis_class
from postcrunch.library.signatures import Lazily, describe, shared_options
from postcrunch.options.declaration import declared


def docstring_of(name: str) -> str:
    details = inspect.cleandoc(analysis_class(name).__doc__ or "")
    return f"{ANALYSES[name]}\n\n" + re.sub(r"(?m)^Example: .*\n\n", "", details)


def _method(name: str) -> Callable[..., pa.Table]:
    kind = analysis_class(name)

    def method(self: Any, /, *arguments: Any, **options: Any) -> pa.Table:
        given = inspect.signature(method).bind(self, *arguments, **options).arguments
        return given.pop("self")._ask(name, given)

    method.__name__, method.__qualname__ = name, f"Dataset.{name}"
    method.__doc__ = docstring_of(name)
    del method.__annotations__["self"]
    return describe(method, [*declared(kind).values(), *shared_options()], kind.positional)


Methods = type("Methods", (), {x: Lazily(lambda name=x: _method(name)) for x in ANALYSES})
