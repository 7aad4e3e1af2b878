"""What each filter and each operator of a query tests. Any of the values given will do."""

import functools
import itertools
import re
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from postcrunch import model
from postcrunch.errors import InputError
from postcrunch.model import fields, kept, sql, terms, tones
from postcrunch.model.identity import Name, community_names, fold, fold_tag
from postcrunch.options.conditions import Condition, Scope, any_of, plain, seeking
from postcrunch.options.declaration import Names
from postcrunch.options.periods import moment_of, zone_of

Operator = Callable[[Names], Condition]
_NUMBER = r"[-+]?\d{1,18}(?:\.\d{1,18})?"


def saying(given: Names) -> Condition:
    """`given` are terms."""
    return seeking(plain(sql.name(column := terms.column_for(given)), column), given)


def holding(texts: Names) -> Condition:
    test = " or ".join(f"contains(fold(text), {sql.literal(fold(text))})" for text in texts)
    return seeking(plain(test, "text", relies_on=fields.TEXT), map(fold, texts))


def in_language(given: Names) -> Condition:
    wanted = sql.literals(x.strip().lower() for names in given for x in names.split(","))
    spellings = "list_transform(langs, lambda lang: [lower(lang), split_part(lang, '-', 1)])"
    test = f"list_has_any(flatten({spellings}), [{wanted}])"
    return plain(test, "langs", relies_on=fields.LANGUAGE)


def is_named(given: Names, id: str, handle: str) -> str:
    """SQL: one of these two columns spells one of the names."""

    def among(texts: list[str], before: str = "") -> str:
        ids, handles = sql.literals(texts), sql.literals(map(fold, texts))
        return f"{before}{id}::varchar in ({ids}) or {before}fold({handle}) in ({handles})"

    names = list(map(Name.of, given))
    tests = [among(bare)] if (bare := [x.text for x in names if not x.platform]) else []
    if placed := [(x.platform, x.text) for x in names if x.platform]:
        platforms = sorted({x for x, _ in placed})
        test = f"platform in ({sql.literals(platforms)}) and ({among([x for _, x in placed])})"
        paired = among([":".join(x) for x in placed], "platform || ':' || ")
        tests.append(test + f" and ({paired})" * (len(platforms) > 1))
    return " or ".join(tests)


def spellings(given: Names) -> frozenset[str]:
    """The ids and folded handles that `is_named` looks for."""
    return frozenset(y for x in map(Name.of, given) for y in (x.text, fold(x.text)))


def _naming(given: Names, id: str, handle: str) -> Condition:
    """These columns name one of the accounts, or the id is of one that was seen by such a name."""

    def test(scope: Scope) -> str:
        seen = scope.accounts and scope.accounts(is_named(given, "id", "handle"), id)
        return is_named(given, id, handle) + f" or {seen}" * bool(seen)

    return Condition(test, frozenset({id, handle}), names_accounts=True, named=spellings(given))


def by_author(given: Names) -> Condition:
    return replace(
        _naming(given, *model.AUTHOR),
        relies_on=(fields.AUTHOR,),
        account_test=is_named(given, "id", "handle"),
        keeps_postless_accounts=True,
    )


def replying_to(given: Names) -> Condition:
    found = _naming(given, "reply_to_author_id", "reply_to_author_handle")
    return replace(found, columns=found.columns | {"reply_to_id"})  # which settles the author's id


def reposting(given: Names) -> Condition:
    return _naming(given, *model.REPOSTED[1:])


def _any_item(column: str, test: str) -> str:
    return f"len(list_filter({column}, lambda one: {test})) > 0"


def _prefixes(given: Names, value: str, spell: Callable[[str], str]) -> list[str]:
    """A test for each length, and not for each prefix: `value` may be slow to plan."""
    starts = (spell(x.removesuffix(terms.PREFIX)) for x in given if x.endswith(terms.PREFIX))
    lengths = itertools.groupby(sorted(starts, key=len), len)
    return [f"left({value}, {length}) in ({sql.literals(alike)})" for length, alike in lengths]


def mentioning(given: Names) -> Condition:
    tests = [is_named(given, "one.id", "one.handle"), *_prefixes(given, "fold(one.handle)", fold)]
    found = plain(_any_item("mentions", " or ".join(tests)), "mentions", relies_on=fields.MENTION)
    return seeking(found, (fold(Name.of(x).text) for x in given), "@")


def tagged(given: Names) -> Condition:
    test = sql.has_any("tags", map(fold_tag, given))
    return seeking(plain(test, "tags", relies_on=fields.TAG), map(fold_tag, given), "#")


def tagged_like(given: Names) -> Condition:
    """As `tagged`, where a * makes a prefix."""
    starts = _prefixes(given, "one", fold_tag)
    like = plain(_any_item("tags", " or ".join(starts)), "tags", relies_on=fields.TAG)
    return any_of([tagged(given), *[like] * bool(starts)])


def linking_to(given: Names) -> Condition:
    urls = "list_transform(links, lambda link: fold(link.url))"
    test = " or ".join(f"contains(one, {sql.literal(fold(x))})" for x in given)
    return plain(_any_item(urls, test), "links", relies_on=fields.LINK)


def in_domain(given: Names) -> Condition:
    return Condition(
        lambda scope: scope.linking(given), frozenset({"links"}), (fields.LINK,), names_domains=True
    )


def communities_of(given: Names) -> frozenset[str]:
    return frozenset().union(*map(community_names, given))


def in_community(given: Names) -> Condition:
    test = f"fold(community) in ({sql.literals(sorted(communities_of(given)))})"
    return plain(test, "community", relies_on=fields.COMMUNITY)


def platforms_of(given: Names) -> frozenset[str]:
    return frozenset(fold(x.strip()) for names in given for x in names.split(","))


def on_platform(given: Names) -> Condition:
    test = f"lower(platform) in ({sql.literals(sorted(platforms_of(given)))})"
    return replace(plain(test), account_test=test, keeps_postless_accounts=True)


def _of_kind(kind: str) -> Condition:
    return plain(f"kind = '{kind}'", "kind")


def _with(field: fields.Field, *columns: str) -> Condition:
    return plain(field.test, *columns or field.columns, relies_on=field)


def _with_media(*types: str) -> Condition:
    return plain(_any_item("media", f"one.type in ({sql.literals(types)})"), "media")


KINDS = {
    **{x: _of_kind(x) for x in ("repost", "reply", "quote")},
    "retweet": _of_kind("repost"),
    "original": plain("coalesce(kind, '') not in ('repost', 'reply', 'quote')", "kind"),
    "edited": plain("edited_at not null", "edited_at"),
}
CONTENTS = {
    **dict.fromkeys(("tags", "hashtags"), _with(fields.TAG)),
    "mentions": _with(fields.MENTION),
    "links": _with(fields.LINK),
    "media": plain("len(media) > 0", "media"),
    "images": _with_media("photo"),
    **dict.fromkeys(("videos", "video_link"), _with_media("video", "gif")),
    "geo": _with(fields.POINT_OR_PLACE, "lon", "lat", "place_name", "place_country"),
    "text": _with(fields.TEXT),
    "sentiment": _with(fields.SENTIMENT),
    tones.TONE: _with(fields.TONE, tones.TONE),
}
TONES = {x: plain(f"tone = '{x}'", tones.TONE, relies_on=fields.TONE) for x in tones.TONES}


def _one_of(choices: dict[str, Condition], given: Names) -> Condition:
    if strange := [x for x in given if x.lower() not in choices]:
        raise InputError(f'"{strange[0]}" is none of {", ".join(choices)}')
    return any_of([choices[x.lower()] for x in given])


def _bounds(given: str) -> list[tuple[str, str]]:
    """Signs and values, from `>=5`, `5..9` or `5`."""
    if found := re.fullmatch(r"(?s)([<>]=?|=)(.+)", given):
        return [(found[1], found[2])]
    low, dots, high = given.partition("..")
    return [(">=", low), ("<=", high)] if dots and low and high else [("=", given)]


def _compared(column: str, given: Names, spell: Callable[[str], str]) -> str:
    each = (" and ".join(f"{column} {x} {spell(y)}" for x, y in _bounds(one)) for one in given)
    return " or ".join(each)


def _number(given: str) -> str:
    if not re.fullmatch(_NUMBER, given, re.ASCII):
        raise InputError(f'"{given}" is no number. Write 100, >=100 or 10..100')
    return given


def _instant(zone: str, given: str) -> str:
    moment = moment_of(given, zone_of(zone))
    assert moment
    return sql.instant(moment)


def _test_of(column: str, kind: str, given: Names, zone: str) -> str:
    """By the column's SQL type."""
    if kind in ("bigint", "double"):
        return _compared(column, given, _number)
    if kind == kept.TIME:
        return _compared(column, given, functools.partial(_instant, zone))
    if any(x[0] in "<>" for x in given):
        raise InputError(f"{given[0]} compares numbers or times, and this column holds neither")
    value = "fold(one)" if kind == kept.LIST else f"fold({column}::varchar)"
    tests = [f"{value} in ({sql.literals(map(fold, given))})", *_prefixes(given, value, fold)]
    return _any_item(column, " or ".join(tests)) if kind == kept.LIST else " or ".join(tests)


_RELIED_ON = {"likes": fields.LIKES, "reposts": fields.REPOSTS, "sentiment": fields.SENTIMENT}
_RELIED_ON |= {"created_at": fields.TIME, tones.SCORE: fields.TONE_SCORE}


def _in_column(name: str, given: Names, sign: str = "") -> Condition:
    kind = sql.type_of(model.ASKABLE.field(name).type)
    given = tuple(sign + x for x in given)
    _test_of(name, kind, given, "UTC")  # so that a bad value is pointed at
    relied = (_RELIED_ON[name],) if name in _RELIED_ON else ()
    return Condition(lambda x: _test_of(name, kind, given, x.zone), frozenset({name}), relied)


def in_own_column(name: str, given: Names) -> Condition:
    """Its type is known only once it has been read."""
    if not kept.is_name(name):
        raise InputError(f"a column's name is from 1 to {kept.LONGEST_NAME} characters of text")

    def test(scope: Scope) -> str:
        column = kept.inside(known := kept.spelling_among(scope.own_types, name))
        if not (kind := scope.own_types.get(known)):
            return f"{column} in ({sql.literals(given)})"  # no post has a value yet
        try:
            return _test_of(column, kind, given, scope.zone)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error

    return Condition(test, frozenset({kept.KEPT + name}))


_PLAIN_COLUMNS = [
    x.name for x in model.ASKABLE if not pa.types.is_nested(x.type) and x.name != "text"
]
_LEAST = {"min_faves": "likes", "min_retweets": "reposts", "min_replies": "replies"}
OPERATORS: dict[str, Operator] = {
    **{x: functools.partial(_in_column, x) for x in _PLAIN_COLUMNS},
    **{x: functools.partial(_in_column, y, sign=">=") for x, y in _LEAST.items()},
    "since": functools.partial(_in_column, "created_at", sign=">="),
    "until": functools.partial(_in_column, "created_at", sign="<"),
    "from": by_author,
    "to": replying_to,
    **dict.fromkeys(("reposts_of", "retweets_of"), reposting),
    "lang": in_language,
    "tag": tagged,
    "url": linking_to,
    "domain": in_domain,
    "community": in_community,
    "platform": on_platform,
    "is": functools.partial(_one_of, KINDS),
    tones.TONE: functools.partial(_one_of, TONES),
    "has": functools.partial(_one_of, CONTENTS),
}
