"""`ingest`: what there is to read, in one commit or, from a live pipe, in many."""

from pathlib import Path

from postcrunch import model
from postcrunch.engine import own_columns, selection
from postcrunch.engine.execution import Execution
from postcrunch.engine.identify import Json, identify
from postcrunch.engine.listing import list_sources
from postcrunch.engine.projection import Projection, combined
from postcrunch.engine.tasks import Task, spans_of, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.ingest.adding import Work, add
from postcrunch.ingest.changes import Change, change_in, known_files, outdated_tables, settings_of
from postcrunch.ingest.upkeep import PATIENCE_SECONDS
from postcrunch.model.ledger import Ledger
from postcrunch.sources import pipes
from postcrunch.sources.containers import is_plain
from postcrunch.sources.entries import Entry
from postcrunch.sources.files import head_of
from postcrunch.sources.threads import read_ahead
from postcrunch.store import Store, disk

LARGEST_TASK_BYTES = 256 << 20
EVERYTHING = {name: frozenset(schema.names[1:]) for name, schema in model.SCHEMAS.items()}


def ingest(run: Execution, folder: str, refresh: bool = False) -> tuple[Ledger, list[str]]:
    """The ledger of what this ingest read, and its notes."""
    with run.profile.phase("plan"):
        work, notes, pipe = run.db.once(lambda: _plan(run, folder, refresh))
    was_uniform = _is_uniform(work.store)
    if pipe:
        ledger = _follow(run, work, pipe)
        unmet = (x for x in work.own_columns if x not in work.store.manifest.kept)
        notes += map(own_columns.not_found, unmet)
    elif work.changes:
        ledger, said = add(run, work)
        notes += said
    else:
        ledger, notes = Ledger(), [*notes, "nothing is new"]
    if was_uniform and not run.db.once(lambda: _is_uniform(work.store)):
        notes.append("older parts lack the new columns: for other tools, run `store compact`")
    # Until the replaced parts are gone, a tool that lists the folder would see some posts twice.
    if left := run.db.once(lambda: work.store.tidy(PATIENCE_SECONDS if work.changes else 0)):
        notes.append(f"{left:,} replaced parts are still being read: the next writer removes them")
    return ledger, notes


def _is_uniform(store: Store) -> bool:
    return len({frozenset(part.checks) for part in store.manifest.of("posts")}) <= 1


def _plan(run: Execution, folder: str, refresh: bool) -> tuple[Work, list[str], Entry | None]:
    """With notes, and the pipe of JSON lines if that is the only source."""
    entries, notes, settings = [], list[str](), settings_of(run.options)
    for source in list_sources(run, folder):
        if not isinstance(source, Entry):
            raise InputError(f"{source} is a store: to ask several together, list them as sources")
        entries.append(source)
    reads_known = refresh and not run.plan.sources
    store = run.cleanup.enter_context(Store.writing(folder, create=not reads_known))
    store.check_at_a_glance()
    if reads_known:
        entries, notes = known_files(store.manifest, settings)
    own = own_columns.names_for(run.options.keep, [store], selection.needs_of(run.options.active()))
    refresh |= len(own) > len(store.manifest.kept)
    needs = combined(EVERYTHING, {"rejected": frozenset()}, own_columns.needs_of(own))
    projection = Projection.of(needs, run.options.hints, "entities")
    is_alone = len(entries) == run.comm.size == 1 and not run.options.scheduler
    if is_alone and pipes.is_live(entries[0]):
        entries[0], has_lines = pipes.looked_into(entries[0])
        if has_lines:
            work = Work(store, projection, own, [Change(entries[0])], [], False)
            return work, notes, entries[0]

    def changed() -> list[Change]:
        found = (change_in(x, store.manifest, settings, projection, refresh) for x in entries)
        return list({x.entry.path: x for x in found if x}.values())

    if (outdated := outdated_tables(changes := changed(), store.manifest)) and not refresh:
        notes.append(
            f"{outdated[0]} was stored by a release that gave some rows other ids or no platform, "
            "so this ingest is a refresh. If it cannot remove the old rows, use a new store"
        )
        refresh = True
        changes = changed()
    tasks = _tasks(run, store, changes, projection) if changes else []
    return Work(store, projection, own, changes, _numbered(store, tasks), refresh), notes, None


def _tasks(
    run: Execution, store: Store, changes: list[Change], projection: Projection
) -> list[Task]:
    # A rerun on other ranks must cut the same tasks to find their receipts.
    note = store.staging / "chunk-size"
    if run.options.chunk_size or not note.exists():
        unread = [x.entry._replace(size=(x.entry.size or 0) - x.resume) for x in changes]
        disk.replace(note, str(run.chunk_size(unread, LARGEST_TASK_BYTES)).encode())
    resume = {change.entry.path: change.resume for change in changes}
    return split_into_tasks([x.entry for x in changes], projection, int(note.read_bytes()), resume)


def _numbered(store: Store, tasks: list[Task]) -> list[Task]:
    return [task._replace(number=store.manifest.tasks + task.number) for task in tasks]


def _follow(run: Execution, work: Work, pipe: Entry) -> Ledger:
    """The next portion is received while one is committed, so the collector is not held up."""
    total, layout, encoding = Ledger(), None, work.projection.hints.encoding

    def is_known(head: bytes) -> bool:
        return isinstance(identify(head, True, work.projection), Json)

    for entry in read_ahead(pipes.portions(pipe, run.folder, is_known), 1, lambda _: 1):
        size = run.chunk_size([entry], LARGEST_TASK_BYTES)
        # Once known, a layout holds whatever a portion starts with.
        if not isinstance(layout, Json) and is_plain(head := head_of(entry), encoding):
            layout = identify(head, len(head) == entry.size, work.projection)
        if isinstance(layout, Json):
            tasks: list[Task] = list(spans_of(entry, layout, size))
        else:
            tasks = split_into_tasks([entry], work.projection, size)
        portion = work._replace(changes=[Change(entry)], tasks=_numbered(work.store, tasks))
        total.add(add(run, portion, total)[0])
        work.store.tidy()
        work.store.staging.mkdir()
        Path(entry.path).unlink()
        run.start_afresh()
    return total
