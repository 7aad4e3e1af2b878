"""What a declared option is, and the checks that follow from its type."""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from postcrunch.errors import InputError
from postcrunch.sources.urls import on_disk

Names = tuple[str, ...]  # an option of this type repeats, and takes one value or many


def as_names(given: str | int | Iterable[str | int]) -> Names:
    return tuple(map(str, [given] if isinstance(given, str | int) else given))


@dataclass(frozen=True)
class Option:
    """What a field's name, type and default do not say. A `Literal` type lists the choices."""

    help: str
    metavar: str = ""  # FILE and DIR take a path, and are never offered over HTTP
    _: KW_ONLY
    least: int = 0  # for a whole number
    most: int = (1 << 31) - 1
    example: Any = None
    is_input: bool = False  # it names a file that the run reads
    in_cli: bool = True
    in_api: bool = True
    in_report: bool = True


class Declared(NamedTuple):
    name: str
    type: Any  # without None
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def repeats(self) -> bool:
        return self.type == Names or self.is_mapping

    @property
    def is_mapping(self) -> bool:
        return get_origin(self.type) is Mapping

    @property
    def is_path(self) -> bool:
        return self.option.metavar in ("FILE", "DIR")

    @property
    def is_required(self) -> bool:
        return self.default is dataclasses.MISSING

    @property
    def description(self) -> str:
        shown = type(self.default) in (str, int, float)
        default = f" Default: {self.default}." if shown else ""
        return self.option.help + " Repeatable." * self.repeats + default

    def gathered(self, texts: Sequence[Any]) -> Any:
        """The value of a flag or parameter that came any number of times, or None."""
        if self.is_mapping:
            return self._pairs(texts) or None
        if self.repeats or not texts:
            return tuple(texts) or None
        # A number or size may be overridden by a wrapper script. Of two names, both are meant.
        if len(set(texts)) > 1 and self.type not in (int, float, int | str):
            raise InputError(f"{self.flag} takes one value, and was given {len(set(texts))}")
        return texts[-1]

    def _pairs(self, texts: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for key, sign, value in (text.partition("=") for text in texts):
            if not sign:
                raise InputError(f'{self.flag}: write "{key}" as {self.option.metavar}')
            if found.setdefault(key.strip(), value) != value:
                raise InputError(f"{self.flag} was given twice for {key}")
        return found

    def checked(self, value: Any) -> Any:
        """The value as its field holds it."""
        if value is None and self.default in (None, ()):
            return self.default
        if self.type == Names:
            return as_names(value)
        if self.is_mapping and value and not isinstance(value, Mapping):
            is_spelled = all(isinstance(x, str) for x in value)  # as on the command line
            return self._pairs(as_names(value)) if is_spelled else dict(value)
        if self.choices and value not in self.choices:
            *others, last = self.choices
            raise InputError(f"{self.flag} is {', '.join(others)} or {last}, not {value}")
        if self.type is int:
            least, most = self.option.least, self.option.most
            if not hasattr(value, "__index__") or not least <= value <= most:
                raise InputError(f"{self.flag} is from {least} to {most:,}, not {value}")
            return operator.index(value)
        return on_disk(value, f"the file of {self.flag}") if self.is_path else value


def declared(kind: type) -> dict[str, Declared]:
    """A dataclass's options, by name."""
    return _declared(kind)


@functools.cache
def _declared(kind: type) -> dict[str, Declared]:
    found = {}
    for field in dataclasses.fields(kind):
        if get_origin(field.type) is Annotated:
            spelled, option = get_args(field.type)
            members = get_args(spelled) if get_origin(spelled) in (Union, UnionType) else [spelled]
            plain = functools.reduce(operator.or_, (x for x in members if x is not NoneType))
            default = field.default if field.default_factory is dataclasses.MISSING else None
            found[field.name] = Declared(field.name, plain, default, option)
    return found


@dataclass(frozen=True)
class Declaration:
    """A set of options. A subclass adds to `__post_init__` what their types cannot check."""

    def __post_init__(self) -> None:
        for name, option in declared(type(self)).items():
            object.__setattr__(self, name, option.checked(getattr(self, name)))

    def chosen(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = ((x, getattr(self, x.name)) for x in declared(type(self)).values())
        return {x.name: value for x, value in values if value not in (x.default, {})}

    def inputs(self) -> list[str]:
        """The files that these options have a run read."""
        options = declared(type(self))
        return [path for name, path in self.chosen().items() if options[name].option.is_input]


def among(kind: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given values that are options of this class."""
    return {name: value for name, value in given.items() if name in declared(kind)}
