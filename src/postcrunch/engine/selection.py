"""Which of the rows that were read count: duplicates, visibility and the filters, put together."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from postcrunch import model
from postcrunch.engine import own_columns, references, visibility
from postcrunch.engine.duplicates import Copies, inheritable
from postcrunch.engine.linked_domains import is_linking
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.model import sql, tones
from postcrunch.model.ledger import Ledger
from postcrunch.options.conditions import Condition, Scope
from postcrunch.options.periods import Period
from postcrunch.options.shared import Options

FEW_ACCOUNTS = 8  # a post is compared with each in less time than it takes to look it up


def needs_of(conditions: Iterable[Condition]) -> Needs:
    accounts = {"accounts": frozenset({"handle"})}
    return combined(
        *({"posts": x.columns} | (accounts if x.names_accounts else {}) for x in conditions)
    )


def needs(options: Options, asked: Needs) -> Needs:
    """What choosing the rows reads, beside the columns that were `asked` for."""
    found = [needs_of(options.active())]
    columns = {"created_at"} if any(options.period()) else set()
    columns |= {"author_id"} if options.is_filtered and asked.keys() - {"posts"} else set()
    found.append({"posts": frozenset(columns)})
    if "reply_to_id" in combined(asked, *found)["posts"]:
        found.append({"posts": frozenset({"reply_to_author_id"}), "local_ids": frozenset()})
    if not options.include_private or "public" in combined(asked, *found)["posts"]:
        found.append(visibility.NEEDS)
    if options.score_text and "sentiment" in combined(asked, *found)["posts"]:
        found.append({"posts": frozenset({tones.SCORE})})
    return combined(*found)


def select(db: Tables, copies: Copies | None, ledger: Ledger, needs: Needs, read: Period) -> Ledger:
    """Define the views that analyses query. `read` is the part of a store that was opened.

    A lone store has no `copies` to choose from, and its columns are typed and scrubbed already.
    """
    posts, duplicates, deleted = "copies", copies.losers if copies else 0, 0
    if copies:
        posts = own_columns.typed(_winners(db, copies, needs["posts"]), db.own_types)
        if "notices" in db.holds and (place := needs["posts"].intersection(visibility.PLACE)):
            scrubbed = db.materialized(visibility.scrubbed_posts(db, posts))
            emptied = (f"if(position in (from {scrubbed}), null, {x}) as {x}" for x in place)
            posts = f"(select * replace ({', '.join(emptied)}) from {posts})"
    shown = db.every_post = references.resolved(db, posts, needs["posts"])
    if db.holds & visibility.NEEDS_BESIDE.keys() and not db.options.keep_deleted:
        key = "deleted", *map(str, read)
        positions, deleted = _found(db, key, lambda: visibility.deleted_posts(db, posts))
        shown = _without(shown, positions, deleted)
    filtered = choose(db, shown, needs)
    if filtered or shown != "copies" or "public" in needs["posts"]:
        db.plain_posts = None
    distinct = ledger.posts - duplicates
    kept = _count_posts(db) if filtered else distinct - deleted
    return dataclasses.replace(
        ledger,
        posts=kept,
        duplicates=ledger.duplicates + duplicates,
        filtered=ledger.filtered + distinct - kept,
    )


def _winners(db: Tables, copies: Copies, columns: frozenset[str]) -> str:
    if not copies.losers:
        return "copies"
    posts = _without("copies", db.materialized(copies.positions("place > 1")), copies.losers)
    if not copies.rivals or not (inherited := inheritable(columns)):
        return posts
    values = db.materialized(copies.inherited(inherited))
    if not db.rows(f"from {values} limit 1"):
        return posts
    filled = ", ".join(f"coalesce(v.{x}, p.{x}) as {x}" for x in map(sql.name, inherited))
    return f"(select p.* replace ({filled}) from {posts} p left join {values} v using (position))"


def choose(db: Tables, posts: str, needs: Needs) -> bool:
    """Narrow these posts by visibility and the filters. False if that surely leaves all."""
    sightings, edges, tests = "from all_sightings", "from all_edges", []
    if "public" in needs["posts"]:
        [accounts] = db.cached(
            "hidden", 1, lambda: [db.table(visibility.hidden_accounts(db))], False
        )
        hidden = db.register(accounts)
        private, count = _found(db, "private", lambda: _private_posts(db, hidden, len(accounts)))
        if count and db.options.include_private:
            # Unlike `in`, this join is left out of a query that does not read the column.
            posts = f"""(
                select p.* replace (if(h.position is null, public, false) as public)
                from {posts} p left join (select distinct position from {private}) h
                using (position))"""
        elif count:
            db.hides_posts = True
            tests.append(f"position not in (from {private})")
        if len(accounts) and not db.options.include_private:
            sightings, edges = visibility.shown_sightings(hidden), visibility.shown_edges(hidden)
    for table, view, query in (("accounts", "sightings", sightings), ("edges", "edge_rows", edges)):
        if table in needs:
            db.view(view, query)
    db.shown_sightings = f"({sightings})"
    db.unfiltered = f"(from {posts} where {' and '.join(tests) or 'true'})"
    active, period = db.options.active(), db.options.period().tests()

    def test() -> str:
        return " and ".join([*tests, *(f"({test_of(db, x)})" for x in active)])

    def keys() -> str:
        return next((_keys_of(db, x) for x in active if x.named), "")

    chosen = db.picked(posts, test, repr(db.choice), keys) if tests or active else posts
    db.view("posts_of_any_time", f"from {chosen}")
    db.define_posts(f"from {chosen} where {' and '.join(period) or 'true'}")
    return bool(tests or active or period)


def posts_of_any_query(db: Tables, condition: Condition) -> str:
    """The posts that pass this in the place of `--query`, and the other filters too."""
    tests = [test_of(db, x) for x in (condition, *db.options.active_but_query())]
    tests += db.options.period().tests()
    return db.picked(db.unfiltered, lambda: f"({') and ('.join(tests)})")


def chosen_sightings(db: Tables) -> str:
    """The sightings of the accounts that the filters choose."""
    return _of_chosen_accounts(db, "sightings", "id")


def chosen_edges(db: Tables) -> str:
    """The follows and likes by the accounts that the filters choose."""
    return _of_chosen_accounts(db, "edge_rows", "source_id")


def _of_chosen_accounts(db: Tables, source: str, column: str) -> str:
    """Those that wrote a chosen post, and those with no posts if no filter asks about a post."""
    if not (db.options.is_filtered or db.is_narrowed):
        return source

    def is_it(condition: Condition) -> str:
        bare = f"(select platform, {column} as id, null::varchar as handle from {source})"
        by_id = f"select (platform, id) from {bare} where {condition.account_test}"
        named = [f"(platform, {column}) in ({by_id})"]
        if condition.names_accounts:
            named.append(_is_named(db, condition, condition.account_test, column))
        return f"({' or '.join(named)})"

    # The few accounts that are named spare a search of all for their posts.
    everyone = "copies"
    for condition in (x for x in db.options.active() if x.account_test and x.names_accounts):
        source = db.naming(source, _keys_of(db, condition)) if source == "sightings" else source
        source = db.materialized(f"from {source} where {is_it(condition)}")
        everyone = db.naming("copies", f"select {column} from {source}")

    def of_authors(posts: str) -> str:
        return db.positions_with(source, column, f"select platform, author_id as id from {posts}")

    test, filters = f"position in ({of_authors('posts_in_period')})", db.options.active()
    asks_of_posts = db.is_narrowed or any(db.options.period())
    if all(x.keeps_postless_accounts for x in filters) and not asks_of_posts:
        tests = [f"position not in ({of_authors(everyone)})"]
        tests += (is_it(x) for x in filters if x.account_test)
        test += f" or ({' and '.join(tests)})"
    return f"(from {source} where {test})"


def test_of(db: Tables, condition: Condition) -> str:
    accounts = functools.partial(_is_named, db, condition)
    linking = functools.partial(is_linking, db)
    return condition.test(Scope(db.options.tz, db.own_types, accounts, linking))


def _seen_as(db: Tables, condition: Condition) -> str:
    """No fewer sightings than are of the accounts that it names."""
    keys = sql.rows_of(sorted(condition.named)) * bool(condition.named)
    return db.memo(("seen as", keys), lambda: db.naming("sightings", keys))


def _keys_of(db: Tables, condition: Condition) -> str:
    """For `naming`: the names that it gives, and the ids of the accounts that had them."""
    given = sql.rows_of(sorted(condition.named))
    return f"{given} union all select id::varchar from {_seen_as(db, condition)}"


def _is_named(db: Tables, condition: Condition, test: str, column: str) -> str:
    """A test that this column has the id of an account that passes `test`."""
    named = f"select distinct platform, id from {_seen_as(db, condition)} where {test}"
    table = db.memo(named, lambda: db.materialized(f"from {db.broadcast(named)}"))
    found = db.rows(f"select platform, id::varchar from {table} limit {FEW_ACCOUNTS + 1}")
    if len(found) > FEW_ACCOUNTS:
        return f"(platform, {column}) in (select (platform, id) from {table})"
    each = (
        f"platform = {sql.literal(x)} and {column} = {sql.literal(id)}" for x, id in found if id
    )
    return f"({' or '.join(each) or 'false'})"


def _private_posts(db: Tables, hidden: str, hidden_accounts: int) -> str:
    if hidden_accounts or db.total("select count(*) from copies where public is false")[0]:
        return visibility.private_posts(db, hidden)
    return f"select 0::bigint as {model.ORDER} limit 0"


def _without(posts: str, positions: str, count: int) -> str:
    return f"(from {posts} anti join {positions} using (position))" if count else posts


def _found(db: Tables, key: Any, find: Callable[[], str]) -> tuple[str, int]:
    """A table of the positions that `find` queries for, and how many there are in all."""
    if not db.store:
        return (name := db.materialized(find())), db.total(f"select count(*) from {name}")[0]
    [found] = db.cached(key, 1, lambda: [db.table(f"from {db.broadcast(find())}")], filtered=False)
    return db.register(found), len(found)


def _count_posts(db: Tables) -> int:
    def count() -> list[pa.Table]:
        counts = db.broadcast("select count(*) as posts from posts")
        return [db.table(f"select sum(posts)::bigint from {counts}")]

    if db.resident:  # a file for each query that is typed would pile up in the store
        return db.flags_of_posts().true_count
    return db.cached("posts", 1, count)[0][0][0].as_py()
