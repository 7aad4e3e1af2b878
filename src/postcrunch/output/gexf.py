"""Weighted graphs in GEXF 1.2, which Gephi and NetworkX both read."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from xml.sax.saxutils import quoteattr

from postcrunch.output.answer import Answer

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Edge(NamedTuple):
    source: str
    target: str
    weight: float
    kind: str = ""


def _attribute(text: str) -> str:
    return quoteattr(_NOT_XML.sub("\ufffd", text))


def _people(answer: Answer, nodes: dict[str, str]) -> Iterator[Edge]:
    known = (
        zip(*(x.to_pylist() for x in answer.labels.columns), strict=True) if answer.labels else ()
    )
    handles = {(platform, id): handle for platform, id, handle in known}
    for row in (row for batch in answer.rows for row in batch.to_pylist() if row["target_id"]):
        platform, ends = row["platform"], (row["source_id"], row["target_id"])
        source, target = (f"{platform}:{id}" for id in ends)
        for node, id in zip((source, target), ends, strict=True):
            nodes[node] = handles.get((platform, id)) or id
        yield Edge(source, target, row["count"], row["kind"])


def _tags(answer: Answer, nodes: dict[str, str]) -> Iterator[Edge]:
    """A pair that is on both of its tags' lists is one edge."""
    pairs = set()
    for row in (row for batch in answer.rows for row in batch.to_pylist()):
        pair = min(row["tag"], row["related"]), max(row["tag"], row["related"])
        if pair not in pairs:
            pairs.add(pair)
            nodes.update(zip(pair, pair, strict=True))
            yield Edge(*pair, row["count"])


def write_gexf(answer: Answer, file: BinaryIO) -> None:
    nodes: dict[str, str] = {}
    directed = answer.name == "edges"
    with tempfile.TemporaryFile() as edges:  # nodes come first, but are known last
        for number, edge in enumerate((_people if directed else _tags)(answer, nodes)):
            ends = f"source={_attribute(edge.source)} target={_attribute(edge.target)}"
            kind = f' label="{edge.kind}" kind="{edge.kind}"' if edge.kind else ""
            edges.write(f'<edge id="{number}" {ends} weight="{edge.weight}"{kind}/>\n'.encode())
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            f'<graph defaultedgetype="{"un" * (not directed)}directed">\n<nodes>\n'.encode()
        )
        for node, label in nodes.items():
            file.write(f"<node id={_attribute(node)} label={_attribute(label)}/>\n".encode())
        file.write(b"</nodes>\n<edges>\n")
        edges.seek(0)
        shutil.copyfileobj(edges, file)
        file.write(b"</edges>\n</graph>\n</gexf>\n")
