"""What went into some stores: each file and what it was taken for, and the rejected records."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, BinaryIO

import pyarrow as pa

from postcrunch import output
from postcrunch.engine.plan import Serving
from postcrunch.ingest.findings import file_in
from postcrunch.ingest.upkeep import REJECTED_QUERY
from postcrunch.library import answering
from postcrunch.model import COUNT, FLAG, TEXT, sql
from postcrunch.model.ledger import DETAILS
from postcrunch.output.readable import amount
from postcrunch.output.reply import Reply
from postcrunch.sources.urls import is_url
from postcrunch.store import SourceState, Store

LISTINGS = "sources", "rejected"
EXCERPT_LENGTH = 240
_TEXTS = pa.list_(TEXT)
SOURCES = pa.schema(
    {"file": TEXT, "folder": TEXT, "bytes": COUNT, "is_recorded": FLAG}
    | dict.fromkeys(("formats", "layouts", "guesses", "ignored", "platforms", "tables"), _TEXTS)
    | {"posts": COUNT, "rejected": COUNT, "faults": _TEXTS}
)
_PRIVATE = "folder", "ignored"


@dataclasses.dataclass
class Inventory:
    """If it `is_shared`, it names no folder and quotes nothing of a record."""

    stores: tuple[str, ...]
    options: Mapping[str, Any]
    serving: Serving
    is_shared: bool

    def first(self, name: str, top: int) -> Reply:
        if name == "sources":
            return self._sources(top)
        query = self._rejected()
        [counted] = self._ask(f"select count(*) as records from ({query})").rows
        cut = f"if(length(raw) > {EXCERPT_LENGTH}, left(raw, {EXCERPT_LENGTH}) || '…', raw)"
        excerpt = f"replace ({cut} as raw)" * (not self.is_shared)
        reply = self._ask(f"select * {excerpt} from ({query} limit {top})")
        return Reply(name, reply.table, total=len(reply.table), ranked=counted["records"])

    def export(self, name: str, format: str, file: BinaryIO) -> None:
        if name == "sources":
            rows = self._sources(sys.maxsize).table.to_reader()
            output.write(output.Answer(name, rows), format, file)
        else:
            given = {**self.options, "text": self._rejected()}
            answering.export(self.stores, "sql", given, format, file, None, self.serving)

    def _ask(self, query: str) -> Reply:
        given = {**self.options, "text": query}
        return answering.reply(self.stores, "sql", given, sys.maxsize, self.serving)

    def _rejected(self) -> str:
        if not self.is_shared:
            return REJECTED_QUERY
        return f"""
            select parse_filename(split_part(source, '?', 1)) as source, place,
                regexp_replace(cause, {sql.literal(DETAILS.pattern)}, '', 'g') as cause
            from (select distinct * from rejected) r
            order by r.source, length(place), place, r.cause"""

    def _sources(self, top: int) -> Reply:
        """Those with faults first, and then the largest. Its asides are of all the files."""
        states, posts, is_old = dict[str, SourceState](), 0, False
        for folder in self.stores:
            with Store.reading(folder) as store:
                states |= store.manifest.sources
                posts += store.manifest.rows("posts")
                is_old |= any(x.schema < 2 for x in store.manifest.of("posts"))
        rejected = Counter[str | None]()
        each = (
            "select source, count(*) as records from (select distinct * from rejected) group by 1"
        )
        for row in self._ask(each).rows:
            rejected[file_in(row["source"], states)] += row["records"]
        rows = [_described(path, state, rejected[path]) for path, state in states.items()]
        rows.sort(key=lambda x: (not (x["faults"] or x["rejected"]), -x["bytes"], x["file"]))
        table = pa.Table.from_pylist(rows[:top], SOURCES)
        unrecorded = sum(not x["is_recorded"] for x in rows)
        asides = {
            "bytes": sum(x["bytes"] for x in rows),
            "unrecorded": unrecorded,
            "is_old": is_old,
        }
        asides["has_others"] = not unrecorded and posts > sum(x["posts"] for x in rows)
        table = table.drop_columns(list(_PRIVATE)) if self.is_shared else table
        return Reply("sources", table, total=len(table), ranked=len(rows), asides=asides)


def _described(path: str, state: SourceState, rejected: int) -> dict[str, Any]:
    found = state.findings or {}
    tables = [x for x in ("posts", "accounts", "edges") if x in found]
    is_archive = "format" in found  # some of it was read
    faults = [
        f"passed over {amount(count, 'file')} in it, as {'it' if count == 1 else 'each'} {x}"
        if is_archive
        else f"passed over, as it {x}"
        for x, count in found.get("skipped", {}).items()
    ]
    faults += (x[1:] if x.startswith("/") else f"it {x}" for x in found.get("lost", ()))
    faults += ["it is cut short"] * (found.get("open", {}).get("arrays", 0) > 0)
    name = PurePath(path.encode(errors="replace").decode())
    return {
        "file": name.name,
        "folder": path.rpartition("/")[0] if is_url(path) else str(name.parent),
        "bytes": state.size,
        "is_recorded": state.findings is not None,
        "formats": list(found.get("format", ())),
        "layouts": list(found.get("layout", ())),
        "guesses": list(found.get("guess", ())),
        "ignored": list(found.get("ignored", ())),
        "platforms": sorted({x for table in tables for x in found[table]}),
        "tables": tables,
        "posts": None if state.findings is None else sum(found.get("posts", {}).values()),
        "rejected": rejected,
        "faults": list(dict.fromkeys(faults)),
    }
