"""One run: sources read once, and their posts, accounts and edges ready to be queried."""

import contextlib
import itertools
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from postcrunch import model, sql
from postcrunch.engine import executors, resources, stored
from postcrunch.engine.database import Database
from postcrunch.engine.duplicates import find_dropped
from postcrunch.engine.executors import Outcome
from postcrunch.engine.filters import combined, condition, filter_needs
from postcrunch.engine.harvest import Batch
from postcrunch.engine.options import Options, size_in_bytes
from postcrunch.engine.parcels import Parcel, relation
from postcrunch.engine.profile import Profile
from postcrunch.engine.recipe import Needs, Recipe
from postcrunch.engine.tasks import Files, Task, chunk_size_for, plan, share
from postcrunch.engine.team import team
from postcrunch.errors import InputError, LimitError, PostcrunchError
from postcrunch.model import Ledger
from postcrunch.sources.entries import STDIN, Entry, entries_of, expand
from postcrunch.store import Store, is_store
from postcrunch.store.cache import Cache


class Run(Database):
    """After `load`, the views `posts`, `sightings` and `edge_rows` hold this rank's share."""

    def __init__(self, options: Options, folder: Path) -> None:
        members = team()
        places = members.everyone((socket.gethostname(), resources.cores()))
        members.temporary = members.everyone(folder)
        neighbours = [cores for host, cores in places if host == socket.gethostname()]
        super().__init__(members, resources.budget(options, neighbours), folder, options.tz)
        self.options, self.ledger, self.profile = options, Ledger(), Profile()
        self.notes: list[str] = []
        self.key = b""  # for pseudonyms, which all of a run's answers share
        self.rows_in_all: int | None = None  # if the answer is one page of them
        self.shared: dict[Any, str] = {}  # what one analysis has made that another may use
        self.text_ids = self.leaves_posts_out = False
        self.store: Store | None = None  # if it is the only source
        self.cache = Cache()
        self.cleanup = contextlib.ExitStack()
        self._stopped, self._lock, self._bytes_done = threading.Event(), threading.Lock(), 0
        self._bytes_in_all: int | None = None

    def by_id(self, column: str) -> str:
        """What to order an id column by, so that numeric ids compare as numbers."""
        return f"by_number({column}), {column}" if self.text_ids else column

    def load(self, sources: Sequence[str], needs: Needs) -> None:
        needs = combined(needs, filter_needs(self.options), {"deletions": frozenset()})
        recipe = Recipe.of(needs, self.options.hints, self.options.tag_rule)
        with self.profile.phase("plan"):
            steps = self.team.from_first(self._plan(sources, recipe) if not self.team.rank else [])
            tasks = [task for step in steps if isinstance(step, list) for task in step]
            stores = [step for step in steps if isinstance(step, stored.Source)]
            alone = len(steps) == len(stores) == 1
            # Beside other sources, a stored post outside the period may still be a first copy.
            period = self.options.period() if alone else (None, None)
            if alone:
                self.store = stores[0].store
                self.cache = Cache(self.store, self.options.choice_of_posts())
            parcels = []
            for source in stores:
                parts = [x for x in source.store.manifest.parts if stored.within(x, *period)]
                parcels += stored.parcels(self, source, parts, recipe)
        outcomes = self.execute(tasks, recipe)
        parcels += [parcel for outcome in outcomes for parcel in outcome.kept]
        self.account(outcomes, [store.ledger for store in stores])
        with self.profile.phase("deduplicate"):
            self.define(parcels, recipe)
            self._choose_posts(any(x.name == "deletions" for x in parcels), not alone)

    def _plan(self, sources: Sequence[str], recipe: Recipe) -> list[list[Task] | stored.Source]:
        paths = [path for source in sources for path in expand(source)]
        if self.options.scheduler:  # its workers have working folders of their own
            paths = [path if path == STDIN else str(Path(path).absolute()) for path in paths]
        steps: list[list[Task] | stored.Source] = []
        number = 0
        for are_stores, group in itertools.groupby(paths, is_store):
            for path in group if are_stores else ():
                store = self.cleanup.enter_context(Store.reading(path))
                store.check_at_a_glance()
                steps.append(stored.Source(store, number))
                number += store.manifest.tasks
            if not are_stores:
                entries = [entry for path in group for entry in entries_of(path, is_store)]
                tasks = plan(entries, recipe, self.chunk_size(entries, self.budget.window))
                steps.append([task._replace(number=number + task.number) for task in tasks])
                number += len(tasks)
        if not any(steps):
            raise InputError(f"{', '.join(sources) or 'the list of sources'} holds no files")
        return steps

    def chunk_size(self, entries: list[Entry], largest: int) -> int:
        if self.options.chunk_size:
            return size_in_bytes(self.options.chunk_size)
        return chunk_size_for(entries, self.budget.workers * self.team.size, largest)

    def advance(self, size: int) -> None:
        """Called by workers as they read. It is also where they learn that the run is over."""
        if self._stopped.is_set():
            raise PostcrunchError("the run was stopped")
        with self._lock:
            self._bytes_done += size
            if self.options.progress:
                self.options.progress(self._bytes_done, self._bytes_in_all)

    def expect(self, tasks: list[Task]) -> list[Task]:
        """Take these as this rank's tasks."""
        piped = any(e.size is None for x in tasks if isinstance(x, Files) for e in x.entries)
        if piped and (self.team.size > 1 or self.options.scheduler):
            raise InputError("a pipe can be read by one process only: give ranks and workers files")
        self._bytes_in_all = None if piped else sum(task.bytes for task in tasks)
        return tasks

    def execute(
        self,
        tasks: list[Task],
        recipe: Recipe,
        perform: Callable[[Task], Outcome] | None = None,
        land: Callable[[Outcome], Outcome] | None = None,
        earlier: Callable[[Task], Outcome | None] = lambda _: None,
    ) -> list[Outcome]:
        """This rank's share of the tasks, but for those that have an `earlier` outcome.

        `land` takes over the batches that Dask sends back.
        """

        def keep(batch: Batch) -> Parcel:
            return self.keep(batch, self._bytes_done)

        def keep_here(task: Task) -> Outcome:
            return executors.perform(task, recipe, self.budget.window, keep, self.advance)

        def keep_sent(outcome: Outcome) -> Outcome:
            self.advance(outcome.task.bytes)
            if land:
                return land(outcome)
            outcome.kept = list(map(keep, outcome.kept))
            return outcome

        mine = tasks[share([task.cost for task in tasks], self.team.rank, self.team.size)]
        done, perform = list(filter(None, map(earlier, self.expect(mine)))), perform or keep_here
        numbers = {outcome.task.number for outcome in done}
        mine = [task for task in mine if task.number not in numbers]
        self.advance(sum(outcome.task.bytes for outcome in done))
        with self.profile.phase("read"):
            if self.options.scheduler:
                scheduler, window = self.options.scheduler, self.budget.window
                outcomes = executors.on_dask(scheduler, mine, recipe, window, keep_sent)
            else:
                workers, opened = self.budget.workers, lambda: mine and self.connection
                outcomes = list(
                    executors.in_order(perform, mine, workers, ahead=len(mine), meanwhile=opened)
                )
        pa.default_memory_pool().release_unused()  # the tapes, before the queries take their share
        outcomes = sorted([*outcomes, *done], key=lambda x: x.task.number)
        with self.profile.phase("settle"):
            executors.settle(outcomes, perform, self.team)
        return outcomes

    def account(self, outcomes: list[Outcome], earlier: Sequence[Ledger] = ()) -> None:
        """Add up all ranks' ledgers, and refuse a run that has nothing usable, or is not clean."""
        self.profile.add(outcomes)
        mine, ledger = Ledger(), self.ledger
        for outcome in outcomes:
            mine.add(outcome.ledger)
        for part in (*earlier, *self.team.everyone(mine)):
            ledger.add(part)
        ledger.other = (
            ledger.read - ledger.posts - ledger.duplicates - ledger.filtered - ledger.rejected
        )
        if not ledger.recognised and (ledger.skipped or ledger.rejected or ledger.losses):
            reasons = ledger.faults() or [x.replace(", which ", " ", 1) for x in ledger.skipped]
            raise InputError(f"nothing could be read: {reasons[0]}")
        if not ledger.recognised and ledger.read and not earlier:  # too long to tell by its head
            raise InputError("nothing could be read: the input is JSON in no known format")
        if self.options.strict and (faults := ledger.faults()):
            raise PostcrunchError("\n".join(["the input is damaged, and --strict is set", *faults]))

    def define(self, parcels: list[Parcel], recipe: Recipe) -> None:
        self.text_ids = any(self.team.everyone(any(parcel.text_ids for parcel in parcels)))
        views = {"posts": "copies", "accounts": "sightings", "edges": "edge_rows"}
        for name, columns in recipe.needs:
            if schema := model.SCHEMAS.get(name, model.REJECTED):
                types = {x.name: sql.type_of(x.type) for x in schema if x.name in columns}
                types |= {x: "bigint" for x in types if model.is_id(x) and not self.text_ids}
                types |= {"platform": "varchar", model.ORDER: "bigint"}
                types |= {model.HANDLE_AS_ID: "varchar"} if model.HANDLE_AS_ID in columns else {}
                chosen = [parcel for parcel in parcels if parcel.name == name]
                self.view(views.get(name, name), relation(chosen, types, self.register))

    def cached(
        self, key: Any, count: int, build: Callable[[], list[pa.Table]], filtered: bool = True
    ) -> list[pa.Table]:
        """`count` tables that are the same on every rank, from a store's cache if it has them."""
        cache = self.cache if filtered else Cache(self.store)
        found = cache.get(key, count)
        if all(self.team.everyone(found is not None)) and found:
            return found
        found = build()
        if self.team.rank == 0:
            cache.put(key, found)
        return found

    def condition(self) -> str | None:
        return condition(self.options, lambda named: self.saved(f"from {self.share(named)}"))

    def _choose_posts(self, has_notices: bool, may_repeat: bool) -> None:
        ledger, query, duplicates, deleted = self.ledger, "from copies", 0, 0
        deleting = any(self.team.everyone(has_notices)) and not self.options.keep_deleted
        if may_repeat:
            dropped = find_dropped(self, "copies", "deletions" if deleting else None, True)
            positions, duplicates, deleted = dropped
        elif deleting:
            [hidden] = self.cached("deleted", 1, self._deleted)
            positions, deleted = f"from {self.register(hidden)}", len(hidden)
        if duplicates or deleted:
            query += f" anti join ({positions}) using (position)"
        chosen = self.condition()
        self.view("posts", f"{query} where {chosen or 'true'}")
        ledger.duplicates += duplicates
        distinct = ledger.posts - duplicates
        ledger.posts = self._count_posts() if chosen else distinct - deleted
        ledger.filtered += distinct - ledger.posts
        self.leaves_posts_out = distinct != ledger.posts

    def _deleted(self) -> list[pa.Table]:
        positions = find_dropped(self, "copies", "deletions", False).positions
        return [self.table(f"from {self.share(positions or 'select 0 as position limit 0')}")]

    def _count_posts(self) -> int:
        def count() -> list[pa.Table]:
            counts = self.share("select count(*) as posts from posts")
            return [self.table(f"select sum(posts)::bigint from {counts}")]

        return self.cached("posts", 1, count)[0][0][0].as_py()


@contextlib.contextmanager
def running(options: Options) -> Iterator[Run]:
    """A run whose temporary files, threads and locks end with it."""
    began = time.time()
    try:
        folder = tempfile.TemporaryDirectory(None, "postcrunch-", options.temp_dir, True)
    except OSError as error:
        raise InputError(f"no temporary folder can be made: {error}. Set --temp-dir") from error
    with folder:
        run = Run(options, Path(folder.name))
        with run.cleanup, contextlib.closing(run), _explained(), _within_time(run):
            try:
                yield run
            finally:
                run._stopped.set()
        if options.profile:
            run.profile.write(options.profile, run.team, began, run.bytes_sent)


@contextlib.contextmanager
def _within_time(run: Run) -> Iterator[None]:
    seconds, ended, late = run.options.time_limit_seconds, threading.Event(), threading.Event()
    if seconds is None:
        yield
        return

    def watch() -> None:
        while not ended.wait(0.01 if late.is_set() else seconds):  # a new query forgets the last
            late.set()
            run._stopped.set()
            run.interrupt()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    except Exception as error:
        if late.is_set():
            message = f"stopped at the time limit of {seconds:g} s: ask about fewer posts"
            raise LimitError(message) from error
        raise
    finally:
        ended.set()
        watcher.join()


@contextlib.contextmanager
def _explained() -> Iterator[Any]:
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError):
            raise PostcrunchError("out of memory: lower --memory or --workers") from error
        if "Out of Memory" in str(error):
            raise PostcrunchError(f"out of memory: raise --memory. {str(error)[:200]}") from error
        raise
