"""Run: how the input was split, what each worker did, and which bytes of a record were read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

import pyarrow as pa

from postcrunch.options.shared import Options
from postcrunch.output.readable import amount
from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import Card, Cell, Count, Name, Notice, Row, Tiles
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import size_name
from postcrunch.pages.frame.page import Page, Route, Section
from postcrunch.pages.frame.visit import Links, Visit

RECORDING = """postcrunch ingest dumps/ --store store/ --profile run.json
postcrunch serve store/ --run run.json"""


class Stretch(NamedTuple):
    start: float  # as a share of the whole
    length: float
    label: str


@dataclass
class Lanes(Card):
    lanes: Sequence[tuple[str, list[Stretch]]] = ()
    end: str = ""
    assets = ("run.css",)


@dataclass
class Trace(Card):
    record: Row | None = None


def tasks_of(profile: Row) -> list[Row]:
    """One row for each task. Workers are numbered and folders dropped: both name the machine."""
    workers: dict[tuple[int, str], int] = {}
    return [
        {
            "source": PurePath(task["source"]).name,
            "files": int(task["files"]),
            "worker": workers.setdefault((rank["rank"], task["worker"]), len(workers) + 1),
            **{x: int(task[x]) for x in ("start", "stop", "first_record", "end", "records")},
            "read_again": bool(task["read_again"]),
            "began": float(task["began"]),
            "seconds": float(sum(task["seconds"].values())),
        }
        for rank in profile["ranks"]
        for task in rank["tasks"]
    ]


def build(_: Visit) -> Page:
    def make(visit: Visit) -> list[Card]:
        return cards_of_run(visit.site.profile, visit.site.trace, _Paged(**vars(visit)))

    lead = "How the input was split, and what each worker did."
    return Page("Run", lead, [Section("Run", make, compared=False)])


ROUTE = Route("/run", build, is_about_posts=False)


class _Paged(Visit):
    """Its tables are no command's answers, and so carry their own downloads."""

    download = Links.download


def cards_of_run(profile: Row | None, trace: Row | None, links: Links | None = None) -> list[Card]:
    if not profile or not (tasks := tasks_of(profile)):
        cause = "This server was given a store, so it read no raw files. Record a run, and show it:"
        return [Notice("No run to show", empty=cause, example=RECORDING)]
    links = links or Links(Options())
    tiles: list[tuple[str, Name | Count]] = [
        ("Input read", Name(size_name(sum(x["stop"] - x["start"] for x in tasks)))),
        ("Time", Name(f"{profile['seconds']:.2f} s")),
        ("Workers", Count(max(x["worker"] for x in tasks))),
        ("Peak memory", Name(size_name(max(x["peak_memory_bytes"] for x in profile["ranks"])))),
    ]
    phases = [
        {"phase": name, "milliseconds": round(1000 * seconds)}
        for name, seconds in profile["ranks"][0]["phases"].items()
    ]

    def phase(row: Row) -> tuple[Cell, ...]:
        return Name(row["phase"].title()), Count(row["milliseconds"])

    def chunk(row: Row) -> tuple[Cell, ...]:
        moved = max(row["first_record"] - row["start"], 0)
        numbers = row["worker"], row["start"], moved, row["records"], round(1000 * row["seconds"])
        details = [f"and {amount(row['files'] - 1, 'other file')}"] * (row["files"] > 1)
        details += ["Read again"] * row["read_again"]
        return Name(row["source"], detail=". ".join(details)), *map(Count, numbers)

    columns = "File", "Worker", "From byte", "Moved by", "Records", "ms"
    chunks = table("Chunks", _reply(tasks), links, columns, chunk, width="wide", bars=None)
    chunks.notes = [*chunks.notes, "Each cut is moved to where the next record starts."]
    no_trace = "A record is shown only on loopback, and only of JSON that this server read itself."
    return [
        Tiles("Totals", items=tiles),
        _lanes(tasks),
        chunks,
        table("Phases", _reply(phases), links, ("Phase", "ms"), phase, width="third"),
        Trace("What a question reads", "whole", empty=no_trace, record=trace),
    ]


def _reply(rows: list[Row]) -> Reply:
    return Reply("run", pa.Table.from_pylist(rows), total=len(rows))


def _lanes(tasks: list[Row]) -> Lanes:
    end, lanes = max(x["began"] + x["seconds"] for x in tasks) or 1, defaultdict(list)
    for x in tasks:
        label = f"{x['source']} from byte {x['start']:,}: {x['records']:,} records"
        lanes[f"Worker {x['worker']}"].append(Stretch(x["began"] / end, x["seconds"] / end, label))
    return Lanes("Workers over time", "whole", lanes=list(lanes.items()), end=f"{end:.2f} s")
