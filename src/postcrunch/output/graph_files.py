"""Weighted graphs in GEXF 1.2 and GraphML, which Gephi, igraph and NetworkX read.

A node has an `id`, and an edge a `source_id`, a `target_id` and a `count`. If they are of accounts
they have a `platform` too, and a node has a `handle`. Any other column is an attribute.
"""

from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.model import sql
from postcrunch.native.arrays import bytes_of, to_arrow
from postcrunch.output.answer import Answer
from postcrunch.output.lines import spelled, zone_of
from postcrunch.sources.threads import in_order

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = r"\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}"
# A parser would turn a bare tab or line break into a space.
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "\t": "#9", "\n": "#10", "\r": "#13"}
_IN_TOKEN = "A-Za-z0-9.:-"


class Attribute(NamedTuple):
    name: str
    type: str  # both formats call these three the same
    value: str  # SQL for it as XML text


def _escaped(text: str) -> str:
    changed = f"regexp_replace({text}, '[{_NOT_XML}]', '\ufffd', 'g')"
    for character, entity in _ENTITIES.items():
        changed = f"replace({changed}, chr({ord(character)}), '&{entity};')"
    return f"""if(regexp_matches({text}, '[&<>"\\t\\n\\r{_NOT_XML}]'), {changed}, {text})"""


def _token(text: str) -> str:
    """GraphML's ids may hold few characters. Any other is written as in `_x002F_`."""
    plain = f"regexp_full_match({{0}}, '[_{_IN_TOKEN}]+') and not contains({{0}}, '_x')"
    coded = f"if({plain.format('run')}, run, printf('_x%04X_', unicode(run)) || substr(run, 2))"
    runs = f"regexp_extract_all({text}, '(?s)[{_IN_TOKEN}]+|_x|.')"
    joined = f"list_aggregate(list_transform({runs}, lambda run: {coded}), 'string_agg', '')"
    return f"if({plain.format(text)}, {text}, {joined})"


def _attributes(schema: pa.Schema, *left_out: str) -> list[Attribute]:
    def attribute(field: pa.Field) -> Attribute:
        name, value = field.name, f"({spelled(field)})::varchar"
        if pa.types.is_integer(field.type):
            return Attribute(name, "long", value)
        if pa.types.is_floating(field.type):
            return Attribute(name, "double", value)
        if pa.types.is_list(field.type):
            value = f"array_to_string({sql.name(name)}, ', ')"
        # Gephi and igraph keep the name `id` for the node's own.
        return Attribute("account_id" if name == "id" else name, "string", _escaped(value))

    return [attribute(x) for x in schema if x.name not in left_out]


class Parts:
    """What both formats say of a graph, as SQL over its rows."""

    def __init__(self, answer: Answer) -> None:
        assert answer.edges is not None
        self.nodes, self.edges, self._workers = answer.rows, answer.edges, answer.workers
        self._of_accounts = "platform" in self.nodes.schema.names
        self.direction = "directed" if answer.is_directed else "undirected"
        self.label = _escaped("coalesce(handle, id)" if self._of_accounts else "id")
        self.of_nodes = _attributes(self.nodes.schema, *["id"] * (not self._of_accounts))
        self.of_edges = _attributes(
            self.edges.schema, "platform", "source_id", "target_id", "count"
        )

    def node(self, column: str) -> str:
        return f"(platform || ':' || {column})" if self._of_accounts else column

    def ends(self, spell: Callable[[str], str]) -> str:
        return ", ".join(_xml(x, spell(self.node(f"{x}_id"))) for x in ("source", "target"))

    def lines(self, rows: pa.RecordBatchReader, *pieces: str) -> Iterator[memoryview]:
        """A null piece is left out. The pieces may use each row's `ordinal`."""
        line, zone = f"concat({', '.join(pieces)}, chr(10))", zone_of(rows.schema)

        def numbered() -> Iterator[pa.RecordBatch]:
            done = 0
            for batch in filter(len, rows):
                yield batch.append_column("ordinal", to_arrow(done + np.arange(len(batch))))
                done += len(batch)

        for texts in in_order(lambda x: sql.select(line, x, zone)[0], numbered(), self._workers):
            yield bytes_of(texts).data


def _xml(name: str, value: str) -> str:
    """SQL for an attribute of an XML tag."""
    return f"""' {name}="' || {value} || '"'"""


def _attvalues(attributes: list[Attribute]) -> list[str]:
    each = [
        f"""'<attvalue for="{x.name}"' || {_xml("value", x.value)} || '/>'""" for x in attributes
    ]
    return ["'><attvalues>'", *each, "'</attvalues>'"] if each else ["'>'"]


def write_gexf(answer: Answer, file: BinaryIO) -> None:
    parts = Parts(answer)
    head = (
        f'{_DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        f'<graph defaultedgetype="{parts.direction}">\n'
    )
    for owner, attributes in ("node", parts.of_nodes), ("edge", parts.of_edges):
        each = (f'<attribute id="{x}" title="{x}" type="{y}"/>\n' for x, y, _ in attributes)
        head += f'<attributes class="{owner}">\n{"".join(each)}</attributes>\n' * bool(attributes)
    file.write(f"{head}<nodes>\n".encode())
    node = _xml("id", _escaped(parts.node("id"))), _xml("label", parts.label)
    values = _attvalues(parts.of_nodes)
    file.writelines(parts.lines(parts.nodes, "'<node'", *node, *values, "'</node>'"))
    file.write(b"</nodes>\n<edges>\n")
    edge = [_xml("id", "ordinal"), parts.ends(_escaped), _xml("weight", "count")]
    edge += [_xml("label", x.value) for x in parts.of_edges if x.name == "kind"]
    values = _attvalues(parts.of_edges)
    file.writelines(parts.lines(parts.edges, "'<edge'", *edge, *values, "'</edge>'"))
    file.write(b"</edges>\n</graph>\n</gexf>\n")


def write_graphml(answer: Answer, file: BinaryIO) -> None:
    parts = Parts(answer)
    attributes = {
        "node": [Attribute("label", "string", parts.label), *parts.of_nodes],
        "edge": [Attribute("weight", "double", "count"), *parts.of_edges],
    }
    keys = (
        f'<key id="{owner}_{x.name}" for="{owner}" attr.name="{x.name}" attr.type="{x.type}"/>\n'
        for owner in attributes
        for x in attributes[owner]
    )
    file.write(
        f'{_DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n{"".join(keys)}'
        f'<graph edgedefault="{parts.direction}">\n'.encode()
    )
    for owner, rows, named in (
        ("node", parts.nodes, _xml("id", _token(parts.node("id")))),
        ("edge", parts.edges, parts.ends(_token)),
    ):
        data = (
            f"""'<data key="{owner}_{x.name}">' || {x.value} || '</data>'"""
            for x in attributes[owner]
        )
        file.writelines(parts.lines(rows, f"'<{owner}'", named, "'>'", *data, f"'</{owner}>'"))
    file.write(b"</graph>\n</graphml>\n")
