"""Which filters a run may apply while it reads, and whether that has changed no answer."""

from dataclasses import replace

from postcrunch.engine import visibility
from postcrunch.engine.duplicates import inheritable
from postcrunch.engine.execution import Execution
from postcrunch.engine.executors import Outcome
from postcrunch.engine.partitions import relation
from postcrunch.engine.plan import Plan
from postcrunch.engine.projection import Sieve
from postcrunch.engine.rereading import Rereading, Widening
from postcrunch.engine.sieve import HASH, RULED_OUT
from postcrunch.engine.tables import Tables
from postcrunch.engine.tasks import Task, has_pipe
from postcrunch.model import tones
from postcrunch.options.conditions import Scope

# A pipe cannot be read again, so it is sifted only by what a post's copies should agree in.
LASTING = frozenset({"community", "created_at", "kind"})
DISAGREEING = (
    "of the posts that count have a copy that the filters rule out, and a pipe cannot be read "
    "again to rank the two"
)


def read_sifted(
    run: Execution,
    tasks: list[Task],
    widen: Widening,
    held: set[str],
    late: frozenset[str],
    may_sift: bool,
) -> Rereading:
    """Through a sieve, and again without one if it has come between the copies of a post."""
    is_piped = has_pipe(tasks)
    sieve = _sieve_for(run.plan, is_piped) if may_sift else None
    reading = Rereading(
        run, lambda *asked: replace(widen(*asked), sieve=sieve), visibility.NEEDS_BESIDE, held, late
    )
    reading.read(tasks)
    if sieve and (count := _disagreements(run.db, reading.outcomes)):
        if not is_piped:
            run.db.is_sifted = False
            return read_sifted(run, tasks, widen, held, late, may_sift=False)
        reading.outcomes[0].ledger.bad_values[DISAGREEING] = count
    return reading


def _sieve_for(plan: Plan, is_piped: bool) -> Sieve | None:
    options = plan.options
    if options.hints.column:  # it may give authors ids, which are chosen through their accounts
        return None
    if any(x.looks_past_filters for x in plan.analyses):
        return None
    looks_past_query = any(x.looks_past_query for x in plan.analyses)
    active = options.active_but_query() if looks_past_query else options.active()
    # A count or a label may pass from one copy to another, so no one copy can be judged by them.
    active = [x for x in active if not inheritable(x.columns) and not x.names_domains]
    # A tone takes longer to find than a post to read, so it is found for the posts that stay.
    toned = {*tones.COLUMNS, *["sentiment"] * options.score_text}
    active = [x for x in active if toned.isdisjoint(x.columns)]
    active = [x for x in active if not is_piped or LASTING.issuperset(x.columns)]
    tests = [f"({x.test(Scope(options.tz))})" for x in active]
    columns = {column for x in active for column in x.columns}
    sees_other_times = options.pseudonymise or any(x.looks_back for x in plan.analyses)
    if (period := options.period().tests()) and not sees_other_times:
        tests.append(f"({' and '.join(period)}) is not false")  # so an unreadable time is told of
        columns.add("created_at")
    return Sieve(" and ".join(tests), tuple(sorted(columns))) if tests else None


def _disagreements(db: Tables, outcomes: list[Outcome]) -> int:
    """How many of the posts that were kept may have a copy that was not."""
    partitions = [partition for outcome in outcomes for partition in outcome.kept]
    dropped = [x for x in partitions if x.name == RULED_OUT]
    platforms = set().union(*db.comm.allgather({x.platform for x in dropped}))
    db.is_sifted = bool(platforms)
    if not platforms:
        return 0
    posts = [x for x in partitions if x.name == "posts" and x.platform in platforms]
    ids = relation(posts, {"platform": "varchar", "id": "varchar"}, db.register)
    kept = db.repartition(f"select platform, {HASH} as hash from ({ids})", "hash")
    hashes = relation(dropped, {"platform": "varchar", "hash": "ubigint"}, db.register)
    both = f"{db.repartition(hashes, 'hash')} semi join {kept} using (platform, hash)"
    return db.total(f"select count(distinct hash) from {both}")[0]
