"""The options that choose posts, as columns to read and as SQL."""

from collections.abc import Callable
from datetime import datetime

from postcrunch import model, sql
from postcrunch.dialects.normalise import fold_tag
from postcrunch.engine.options import Options, names_in
from postcrunch.engine.recipe import Needs

AUTHOR = frozenset({"author_id", model.HANDLE_AS_ID})


def combined(*needs: Needs) -> Needs:
    names = dict.fromkeys(name for need in needs for name in need)
    return {name: frozenset().union(*(need.get(name, ()) for need in needs)) for name in names}


def filter_needs(options: Options) -> Needs:
    wanted = {
        "created_at": options.since or options.until,
        "langs": options.lang,
        "tags": options.with_tag,
        "text": options.match,
        "kind": options.no_reposts,
        "public": not options.include_private,
    }
    needs = {"posts": frozenset(column for column, used in wanted.items() if used)}
    by_author = {"posts": AUTHOR, "accounts": frozenset({"handle"})}
    return combined(needs, by_author if options.author else {})


def instant(moment: datetime) -> str:
    return f"make_timestamptz({round(moment.timestamp() * 1e6)})"


def handles_in(given: list[str]) -> str:
    return ", ".join(f"fold({sql.literal(name.strip().removeprefix('@'))})" for name in given)


def condition(options: Options, share: Callable[[str], str]) -> str | None:
    """`share` gives every rank the rows of a query over `sightings`, the accounts as read."""
    since, until = options.period()
    tests = [f"created_at >= {instant(since)}"] if since else []
    tests += [f"created_at < {instant(until)}"] if until else []
    if langs := [x.strip().lower() for names in names_in(options.lang) for x in names.split(",")]:
        spellings = "[lower(lang), split_part(lang, '-', 1)]"
        codes = f"flatten(list_transform(langs, lambda lang: {spellings}))"
        tests.append(f"list_has_any({codes}, [{sql.literals(langs)}])")
    if tags := names_in(options.with_tag):
        tests.append(f"list_has_any(tags, [{sql.literals(map(fold_tag, tags))}])")
    if options.match:
        tests.append(f"contains(fold(text), fold({sql.literal(options.match)}))")
    if options.no_reposts:
        tests.append("kind is distinct from 'repost'")
    if not options.include_private:
        tests.append("public is not false")
    if authors := names_in(options.author):
        handles = handles_in(authors)
        named = share(
            f"select distinct platform, id from sightings where fold(handle) in ({handles})"
        )
        tests.append(f"""(
            author_id::varchar in ({sql.literals(authors)})
            or fold({model.HANDLE_AS_ID}) in ({handles})
            or (platform, author_id) in (select (platform, id) from {named}))""")
    return " and ".join(tests) or None
