"""A layout: how an exporter's table is recognised, and what it means. See docs/layouts.md."""

import functools
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.errors import InputError
from postcrunch.native.arrays import strings

FOLDER = Path(__file__).with_name("layouts")
MAX_BYTES = 1 << 20

ACCOUNT_FIELDS = tuple(model.SCHEMAS["accounts"].names)
_AUTHOR_DETAILS = (x for x in ACCOUNT_FIELDS[1:] if x not in ("id", "handle", "seen_at"))
FIELDS = {
    "posts": (
        *model.SCHEMAS["posts"].names,
        *(f"author_{name}" for name in _AUTHOR_DETAILS),
        *("is_repost", "is_reply", "is_quote", "references", "shared_id", "title"),
        *("original_text", "original_tags", "original_mentions", "original_links"),
        *("clock", "zone", "point", "permalink", "media_keys", "local_id"),
        *("edit_history_tweet_ids", "visibility", "recipient_id"),
    ),
    "accounts": ACCOUNT_FIELDS,
    "edges": tuple(model.SCHEMAS["edges"].names),
}
_CHOICES = {
    "table": tuple(FIELDS),
    "text": ("entities", "typed", "html", "bytes"),
    "dates": ("day-first", "month-first", "seconds"),
}
_OFFSET = re.compile(r"([+-])([01]\d):?([0-5]\d)")


class Source(NamedTuple):
    """A column that may hold a field. Dots in its name may reach into the objects in its cells."""

    column: str
    pattern: str = ""  # the value is this pattern's first group, or else `template`
    template: str = r"\1"
    fits: str = ""  # it is the field only if nearly all its cells match this
    when: str = ""  # it is the field only in the rows where this other column is `among`
    among: tuple[str, ...] = ()
    platform: str = ""  # that a table with such a column is of


@dataclass(frozen=True)
class Layout:
    name: str
    table: str = "posts"
    platform: str = ""
    signs: tuple[tuple[str, ...], ...] = ()  # it is recognised by all the names of any one
    columns: tuple[tuple[str, tuple[Source, ...]], ...] = ()
    ignore: tuple[str, ...] = ()
    nulls: tuple[str, ...] = ()
    id_prefix: str = ""
    text: str = ""
    line_break: str = ""
    dates: str = ""
    zones: tuple[tuple[str, tuple[int, ...]], ...] = ()  # the minutes east that each may mean
    text_marks_reposts: bool | None = None
    ragged: bool = False
    is_ours: bool = False

    def sources(self, field: str) -> tuple[Source, ...]:
        return self._by_field.get(field, ())

    @functools.cached_property
    def _by_field(self) -> dict[str, tuple[Source, ...]]:
        return dict(self.columns)


@functools.lru_cache(1 << 12)
def plain(name: str) -> str:
    """Names match whatever their case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def minutes_east(offset: str) -> int | None:
    if not (found := _OFFSET.fullmatch(offset.strip())):
        return None
    return int(found[1] + "1") * (60 * int(found[2]) + int(found[3]))


def check_fields(names: Iterable[str], table: str, where: str) -> None:
    for name in names:
        if name not in FIELDS[table]:
            known = ", ".join(FIELDS[table])
            raise InputError(f'{where}: no field is called "{name}". Use {known}')


@functools.cache
def general(table: str) -> Layout:
    """The names that go for any table. Each field's own name is one."""
    return load(FOLDER / f"{table}.toml")


@functools.cache
def exporters() -> tuple[Layout, ...]:
    return tuple(map(load, sorted((FOLDER / "exporters").glob("*.toml"))))


@functools.cache
def own(table: str) -> Layout:
    return load(FOLDER / "exporters" / f"postcrunch-{table}.toml")


def load_checked(path: str) -> Layout:
    """Its patterns are tried at once, rather than when a column first needs them."""
    layout = load(path)
    for source in (x for _, sources in layout.columns for x in sources):
        try:
            pc.match_substring_regex(strings([""]), source.fits)
            if source.pattern:
                pc.replace_substring_regex(strings([""]), source.pattern, source.template)
        except pa.ArrowInvalid as error:
            cause = f'the pattern of "{source.column}": {error}'
            if "replacement" in str(error):
                cause += ". Put the value's part of it in ( )"
            raise InputError(f"--layout {path}: {cause}") from error
    return layout


def load(path: str | Path) -> Layout:
    try:
        with Path(path).open("rb") as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ValueError(f"it is over {MAX_BYTES >> 20} MB")
        return _layout({"name": Path(path).name} | tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise InputError(f"--layout {path}: {error.strerror}") from error
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"--layout {path}: {error}") from error


def _layout(given: dict[str, Any]) -> Layout:
    settings = _checked(given, vars(Layout("")), "a layout")
    for key, choices in _CHOICES.items():
        if settings.get(key, choices[0]) not in choices:
            raise ValueError(f"{key} is one of {', '.join(choices)}")
    columns, zones = (_typed(key, given.get(key, {}), dict) for key in ("columns", "zones"))
    check_fields(columns, settings.get("table", "posts"), "[columns]")
    settings["columns"] = tuple((x, tuple(map(_source, _listed(y)))) for x, y in columns.items())
    settings["zones"] = tuple((x, tuple(map(_offset, _listed(y)))) for x, y in zones.items())
    settings["signs"] = tuple(tuple(x.split()) for x in settings.get("signs", ()))
    settings["platform"] = settings.get("platform", "").lower()
    if not re.fullmatch(r"([a-z][a-z0-9_-]*)?", settings["platform"]):
        raise ValueError(f'platform is one word, such as "twitter", not {given["platform"]!r}')
    return Layout(**settings)


def _checked(given: dict[str, Any], defaults: dict[str, Any], what: str) -> dict[str, Any]:
    """Each key's value has the type of its default."""
    found = {}
    for key, value in given.items():
        if key not in defaults:
            raise ValueError(f'{what} has no key "{key}". Use {", ".join(defaults)}')
        if key in ("columns", "zones"):
            continue
        if isinstance(defaults[key], tuple):
            found[key] = tuple(_typed(key, x, str) for x in _listed(value))
        else:
            found[key] = _typed(key, value, str if isinstance(defaults[key], str) else bool)
    return found


def _typed(key: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        wanted = {str: "text in quotes", bool: "true or false", dict: "a table"}[kind]
        raise ValueError(f"{key} takes {wanted}, not {value!r}")
    return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _offset(spelled: Any) -> int:
    if (minutes := minutes_east(str(spelled))) is None:
        raise ValueError(f'a zone is an offset like "+05:30", not {spelled!r}')
    return minutes


def _source(given: Any) -> Source:
    given = {"column": given} if isinstance(given, str) else given
    if not isinstance(given, dict) or not given.get("column"):
        raise ValueError(f"{given!r} names no column")
    source = Source(**_checked(given, Source("")._asdict(), "a column"))
    if bool(source.when) != bool(source.among):
        raise ValueError(f'"when" and "among" go together, in {given!r}')
    return source
