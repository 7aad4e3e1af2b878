"""The marks on functions that kernels may call."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

HELPERS: dict[Callable[..., Any], bool] = {}  # function -> whether it must be inlined


def inline(function: Function) -> Function:
    """A small function that is copied into each kernel that calls it."""
    HELPERS[function] = True
    return function


def helper(function: Function) -> Function:
    """A function that kernels call, off their hot path or too large to copy."""
    HELPERS[function] = False
    return function
