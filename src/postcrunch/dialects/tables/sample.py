"""A table's first rows: which names it has, and what is in their cells."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa

from postcrunch.dialects.tables import cells, nested
from postcrunch.dialects.tables.binding import Place
from postcrunch.dialects.tables.layout import plain
from postcrunch.native.arrays import strings

ROWS = 2000
_KEY = re.compile(r"""['"]([^'"\\]{1,64})['"]\s*:""")
_OBJECT = r"""^\{\s*(u?['"]|\})|^\[\s*[{'"\d\]]|^\[?""" + nested.DATACLASS
_NUMBERED = re.compile(r"(\D+)(\d{1,3})(?:[]/._](\D*))?")


class Names:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._by_plain = list(names), {plain(x): x for x in reversed(names)}

    def column(self, name: str) -> str | None:
        """The one of that very name, or else the first that differs in case or punctuation."""
        if name in self.names:
            return name
        return self._by_plain.get(plain(name)) if plain(name) else None

    def numbered(self, name: str, keys: Sequence[str]) -> list[str]:
        """The columns of a list's items: `name/0` and on, or else `name/0/key` and on."""
        for key in ("", *keys):
            found = self._numbered.get((plain(name), plain(key)), {})
            if 0 in found or found.keys() >= {1, 2}:
                return [found[x] for x in sorted(found)]
        return []

    @functools.cached_property
    def _numbered(self) -> dict[tuple[str, str], dict[int, str]]:
        found: dict[tuple[str, str], dict[int, str]] = {}
        for x in filter(None, map(_NUMBERED.fullmatch, self.names)):
            found.setdefault((plain(x[1]), plain(x[3] or "")), {})[int(x[2])] = x[0]
        return found


class Sample(Names):
    """`is_open` says that later rows may have other names, as JSON records may."""

    def __init__(
        self, names: Sequence[str], read: Callable[[str], pa.Array], *, is_open: bool = False
    ) -> None:
        super().__init__(names)
        self.is_open, self._read = is_open, read
        self.at = functools.cache(self._at)
        self.filled = functools.cache(self._filled)
        self._keys = functools.cache(self._keys_at)

    @classmethod
    def of_records(cls, records: Iterable[Any]) -> "Sample":
        objects = [x for x in records if isinstance(x, dict)]

        def read(name: str) -> pa.Array:
            found = (x.get(name) for x in objects)
            return strings(x if x is None or isinstance(x, str) else json.dumps(x) for x in found)

        return cls(list(dict.fromkeys(key for x in objects for key in x)), read, is_open=True)

    def _at(self, place: Place) -> pa.Array:
        return nested.member(self.at(place[:-1]), place[-1]) if place[1:] else self._read(place[0])

    def _filled(self, place: Place) -> pa.Array:
        """The cells that are not blank."""
        found = self.at(place)
        return (found if cells.is_nested(found) else cells.bare(found)).drop_null()

    def find(self, name: str) -> Place | None:
        """A column, or else a place in one that holds objects or nothing yet."""
        if column := self.column(name):
            return (column,)
        steps = name.split(".")
        for count in range(len(steps) - 1, 0, -1):
            if column := self.column(".".join(steps[:count])):
                place: Place = (column,)
                for key in steps[count:]:
                    if len(self.filled(place)) and not holds_objects(self.filled(place)):
                        return None
                    place += (self._keys(place).get(plain(key), key),)
                return place
        return None

    def _keys_at(self, place: Place) -> dict[str, str]:
        """How the objects there spell their keys, at any depth."""
        found = self.filled(place)
        if pa.types.is_struct(found.type):
            keys = found.type.names
        else:
            keys = _KEY.findall("".join(filter(None, cells.as_text(found[:50]).to_pylist())))
        return {plain(key): key for key in reversed(keys)}


def share(texts: pa.Array, pattern: str) -> float:
    """Of these cells, how many match."""
    return float(cells.has(cells.as_text(texts), pattern).mean()) if len(texts) else 0.0


def holds_objects(filled: pa.Array) -> bool:
    """Or lists."""
    return cells.is_nested(filled) or share(filled, _OBJECT) > 0.5
