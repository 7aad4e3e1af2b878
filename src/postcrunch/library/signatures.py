"""Signatures and docstrings that follow from the declared options, for `help()` and notebooks."""

import inspect
import re
from collections.abc import Callable, Iterable
from inspect import Parameter
from typing import Any, TypeVar, cast

from postcrunch.analyses import ANALYSES, analysis_class, shareable
from postcrunch.options.declaration import Declared, declared
from postcrunch.options.shared import Options

Function = TypeVar("Function", bound=Callable[..., Any])


class Spelled(str):
    """A type as source code, which a signature shows without quotes."""

    __repr__ = str.__str__


def type_of(option: Declared) -> str:
    """What a caller may pass, which is more than the field holds."""
    spelled = option.type.__name__ if isinstance(option.type, type) else repr(option.type)
    spelled = re.sub(r"\b(typing|collections\.abc|datetime)\.", "", spelled).replace("'", '"')
    if option.repeats and not option.is_mapping:
        return "str | Sequence[str]"
    spelled += " | PathLike[str]" * option.is_path
    return spelled + " | None" * (option.default is None)


def shared_options() -> list[Declared]:
    return list(declared(Options).values())


def every_option() -> list[Declared]:
    """The options of all analyses. A name may come more than once."""
    return [x for name in ANALYSES for x in declared(analysis_class(name)).values()]


def report_options() -> list[Declared]:
    """Each once, as the first analysis that has it declares it."""
    own = (x for kind in shareable() for x in declared(kind).values() if x.option.in_report)
    found: dict[str, Declared] = {}
    for option in own:
        first = found.setdefault(option.name, option)
        if first.default != option.default:
            found[option.name] = first._replace(default=None)
    return list(found.values())


def parameter(option: Declared, kind: Any = Parameter.KEYWORD_ONLY) -> Parameter:
    default = Parameter.empty if option.is_required else option.default
    return Parameter(option.name, kind, default=default, annotation=Spelled(type_of(option)))


def describe(
    function: Function, options: Iterable[Declared], positional: Iterable[str] = ()
) -> Function:
    """Put these options in the place of the function's `*arguments` and `**options`."""
    by_name, signature = {x.name: x for x in options}, inspect.signature(function)
    own = [x for x in signature.parameters.values() if x.name not in ("arguments", "options")]
    own += (parameter(by_name[name], Parameter.POSITIONAL_OR_KEYWORD) for name in positional)
    own += (parameter(x) for x in by_name.values() if x.name not in {y.name for y in own})
    function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    lines = (f"    {x.name}: {x.description}" for x in by_name.values())
    function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Args:", *lines])
    return function


class Lazily:
    """A method that is built when it is first looked at, which may import analyses."""

    def __init__(self, build: Callable[[], Callable[..., Any]]) -> None:
        self._build = build

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance: Any, owner: type) -> Any:
        setattr(self._owner, self._name, method := self._build())
        return method.__get__(instance, owner)


def takes(*groups: Callable[[], Iterable[Declared]]) -> Callable[[Function], Function]:
    """For a method whose `**options` are these."""

    def decorate(method: Function) -> Function:
        return cast(Function, Lazily(lambda: describe(method, (x for g in groups for x in g()))))

    return decorate
