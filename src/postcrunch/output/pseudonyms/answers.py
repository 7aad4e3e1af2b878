"""Each text column of an answer, disguised as its declared role says."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.model.identity import fold
from postcrunch.model.roles import Role
from postcrunch.native.arrays import strings, to_numpy
from postcrunch.output import Answer
from postcrunch.output.pseudonyms import known
from postcrunch.output.pseudonyms.clients import WELL_KNOWN
from postcrunch.output.pseudonyms.keys import naming
from postcrunch.output.pseudonyms.leaves import Leaf, leaves_of, rebuilt
from postcrunch.output.pseudonyms.shapes import Shapes, byline

AREAS = "", "country", "admin", "city", "neighborhood"  # any other type of place may be a home


class Pseudonyms:
    def __init__(self, key: bytes, names: Collection[str] = ()) -> None:
        """`names` are hidden in every row, as a row's own are in it."""
        self._register = known.Register(names) if names else None
        self.name = naming(key)
        shapes = Shapes(self.name)
        self._changes: dict[Role | None, Callable[[str], str]] = {
            Role.ID: self._names,
            Role.HANDLE: self._names,
            Role.TEXT: shapes.text,
            Role.TITLE: shapes.title,
            Role.LINK: shapes.link,
            Role.PLACE: shapes.text,
            Role.CLIENT: self._client,
            None: self.name,  # so that a column added later cannot leak
        }

    def answer(self, answer: Answer, roles: Mapping[str, Role]) -> Answer:
        edges = None if answer.edges is None else self._rows(answer.edges, roles)
        return answer._replace(rows=self._rows(answer.rows, roles), edges=edges)

    def _rows(self, rows: pa.RecordBatchReader, roles: Mapping[str, Role]) -> pa.RecordBatchReader:
        empty = [pa.nulls(0, x.type) for x in rows.schema]
        schema = self._batch(pa.record_batch(empty, schema=rows.schema), roles).schema
        return pa.RecordBatchReader.from_batches(schema, (self._batch(x, roles) for x in rows))

    def _batch(self, batch: pa.RecordBatch, roles: Mapping[str, Role]) -> pa.RecordBatch:
        rows = np.arange(len(batch))
        columns = [Leaf(name, batch[name], rows) for name in batch.schema.names]
        leaves = [leaf for column in columns for leaf in leaves_of(column)]
        worded = any(roles.get(leaf.path) in known.WORDED for leaf in leaves)
        names = _names_by_row(leaves, roles, len(batch)) if worded else []

        def disguise(leaf: Leaf) -> pa.Array:
            role = roles.get(leaf.path)
            values = self._by_role(leaf, role)
            if role in known.WORDED and any(names):
                values = self._without_own(names, leaf._replace(values=values), role)
            if role in known.WORDED and self._register:
                values = _each_distinct(values, self._without_registered)
            if role is Role.PLACE and "place_type" in batch.schema.names:
                values = self._without_spots(values, leaf.values, batch["place_type"])
            return values

        return pa.record_batch([rebuilt(x, disguise) for x in columns], names=batch.schema.names)

    def _by_role(self, leaf: Leaf, role: Role | None) -> pa.Array:
        kind = leaf.values.type
        if role is Role.HARMLESS or (role is None and _is_measure(leaf)):
            return leaf.values
        if role is Role.PROFILE or pa.types.is_nested(kind) or "binary" in str(kind):
            return pa.nulls(len(leaf.values), kind)
        return _each_distinct(leaf.values, self._changes[role])

    def _names(self, names: str) -> str:
        """The report of a brand lists its handles."""
        return ", ".join(map(self.name, names.split(", ")))

    def _client(self, client: str) -> str:
        return client if not client or fold(client) in WELL_KNOWN else self.name(client)

    def _without_own(self, names: list[list[str]], leaf: Leaf, role: Role | None) -> pa.Array:
        def disguise(text: str | None, row: int) -> str | None:
            own = names[row]
            if role is not Role.LINK and text and "://" not in text:
                own = [x for x in own if len(x) >= known.SHORTEST_ID_IN_TEXT or not x.isdigit()]
            return text and known.without(own, text, self.name)

        return strings(map(disguise, leaf.values.to_pylist(), leaf.rows.tolist()))

    def _without_registered(self, text: str) -> str:
        assert self._register
        return known.without(self._register.within(text), text, self.name)

    def _without_spots(self, shown: pa.Array, places: pa.Array, kinds: pa.Array) -> pa.Array:
        is_area = pc.or_kleene(kinds.is_null(), pc.is_in(pc.utf8_lower(kinds), strings(AREAS)))
        return pc.if_else(is_area, shown, _each_distinct(places, self.name))


def _is_measure(leaf: Leaf) -> bool:
    """A number, time or flag, unless it is an id that still travels as an integer."""
    kind = leaf.values.type
    if pa.types.is_integer(kind):
        return not model.is_id(leaf.path.rpartition(".")[2])
    return pa.types.is_primitive(kind) or pa.types.is_decimal(kind)


def _names_by_row(leaves: list[Leaf], roles: Mapping[str, Role], size: int) -> list[list[str]]:
    """Every spelling of the accounts and posts that each row names."""
    names: list[list[str]] = [[] for _ in range(size)]
    for leaf in leaves:
        if spell := _SPELLINGS.get(roles.get(leaf.path)):
            given = leaf.values.is_valid()
            coded = leaf.values.filter(given).cast(model.TEXT).dictionary_encode()
            spellings = list(map(spell, coded.dictionary.to_pylist()))
            rows = leaf.rows[to_numpy(given)].tolist()
            for row, code in zip(rows, to_numpy(coded.indices).tolist(), strict=True):
                names[row] += spellings[code]
    return names


def _of_handles(handles: str) -> tuple[str, ...]:
    return sum(map(known.spellings_of_handle, handles.split(", ")), ())


def _of_title(title: str) -> tuple[str, ...]:
    """A bookmark's text repeats its title."""
    return (fold(person),) if (person := byline(title)) else ()


_SPELLINGS: dict[Role | None, Callable[[str], tuple[str, ...]]] = {
    Role.ID: known.spellings_of_id,
    Role.HANDLE: _of_handles,
    Role.TITLE: _of_title,
}


def _each_distinct(values: pa.Array, change: Callable[[str], str]) -> pa.Array:
    coded = values.cast(model.TEXT).dictionary_encode()
    return strings(map(change, coded.dictionary.to_pylist())).take(coded.indices)
