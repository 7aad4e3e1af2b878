"""A store's tallies: a few columns of many parts, with equal rows folded into one.

A folded post has a `weight`, the number of posts that it stands for. A question that reads nothing
else takes a tally in the place of its parts, and its query stays the same.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from postcrunch import model
from postcrunch.engine.batches import Batch
from postcrunch.engine.partitions import Partition, partition_of
from postcrunch.engine.plan import Plan
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.engine.visibility import NEEDS_BESIDE
from postcrunch.model import WEIGHT, sql
from postcrunch.store import Manifest, Part, Store
from postcrunch.store.table_file import Damaged, read_table

FOLDER = "tallies"  # within the cache
ENDING = ".1"  # of their files: raise it when a tally is added or changed


class Tally(NamedTuple):
    columns: frozenset[str]  # those that it stands in for
    query: str  # from the stored rows, which are `{}`


_WEIGHED = f"count(*) as {WEIGHT}"
TALLIES: Mapping[str, Mapping[str, Tally]] = {
    "posts": {
        "authors": Tally(
            frozenset({*model.AUTHOR, "sentiment"}),
            f"select {', '.join(model.AUTHOR)}, sentiment, {_WEIGHED} from {{}} group by all",
        ),
        # Each time is the start of its quarter hour.
        "quarters": Tally(
            frozenset({"created_at", "sentiment"}),
            f"""select {sql.QUARTER_START} as created_at, sentiment, {WEIGHT} from (
                select {sql.tick(sql.QUARTER_US)} as quarter, sentiment, {_WEIGHED}
                from {{}} group by all)""",
        ),
        # Each row has one tag, so a post is in as many rows as it has tags.
        "tags": Tally(
            frozenset({"tags"}),
            f"""select [tag] as tags, {_WEIGHED}
                from (select unnest(tags) as tag from {{}}) group by tag""",
        ),
    },
    "accounts": {
        # Each account's last sighting with a handle.
        "authors": Tally(
            frozenset({"id", "handle", "seen_at"}),
            f"""select id, arg_max(handle, recency) as handle, max(seen_at) as seen_at,
                    arg_max(position, recency) as position
                from (select *, {sql.RECENCY} as recency from {{}} where handle not null)
                group by id""",
        )
    },
}


class TallyFile(NamedTuple):
    """Its first table lists parts of one table and platform, and their tallies follow in order.

    One that would not have been much smaller than the parts has no columns.
    """

    path: Path
    parts: list[Part]


def can_have_tallies(manifest: Manifest) -> bool:
    """A weight cannot say which of its posts a notice hides."""
    return not any(part.table in NEEDS_BESIDE for part in manifest.parts)


def tally_files(store: Store) -> list[TallyFile]:
    """Those whose parts are all in this commit. A part never changes, so they are still true."""
    found, free = [], {part.path: part for part in store.manifest.parts}
    for path in sorted((store.cache / FOLDER).glob(f"*{ENDING}")):
        with contextlib.suppress(Damaged):
            names = read_table(path)[0].to_pylist()
            if all(name in free for name in names):
                found.append(TallyFile(path, [free.pop(name) for name in names]))
    return found


def tally_for(plan: Plan, needs: Needs, store: Store | None) -> str:
    """The name of the tally that has all that a run reads of its one store, if any has."""
    options, names = plan.options, {analysis.tally for analysis in plan.analyses}
    if not store or not can_have_tallies(store.manifest) or len(names) != 1:
        return ""
    if any(x.is_grouped for x in plan.analyses) or (plan.serving and plan.serving.is_preparing):
        return ""
    if options.is_filtered or options.pseudonymise or options.tag_rule != "entities":
        return ""
    [name] = names
    held = {table: x[name].columns for table, x in TALLIES.items() if name in x}
    return name if all(x in held and needs[x] <= held[x] for x in needs) else ""


def tallied(db: Tables, store: Store, name: str) -> tuple[list[Partition], set[str]]:
    """This rank's share of a tally, and the paths of the parts that all ranks' shares stand for."""
    partitions, covered = [], set[str]()
    for path, parts in db.once(lambda: tally_files(store))[db.comm.rank :: db.comm.size]:
        table, platform = parts[0].table, parts[0].platform
        if name not in TALLIES[table]:
            continue
        with contextlib.suppress(Damaged):  # or removed by a writer
            if (rows := read_table(path, 1 + list(TALLIES[table]).index(name))).num_columns:
                partition = partition_of(Batch("", platform, rows), rows)
                partitions.append(partition._replace(name=table, text_ids=True))
                covered |= {part.path for part in parts}
    return partitions, set().union(*db.comm.allgather(covered))
