"""A test of posts, with all that a run must know to make it. Filters and queries come to these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from postcrunch.model import fields, kept


class Scope(NamedTuple):
    """What a test's SQL depends on, beside the posts."""

    zone: str = "UTC"
    own_types: kept.Types = {}  # noqa: RUF012 (never changed)
    # From a test of accounts and a column, to a test that it has the id of one that passes.
    accounts: Callable[[str, str], str] | None = None
    linking: Callable[[tuple[str, ...]], str] = repr  # from domains, to a test of linking to one


@dataclass(frozen=True)
class Condition:
    test: Callable[[Scope], str]  # SQL, which is true for a post that passes
    columns: frozenset[str] = field(default_factory=frozenset)  # of posts, that it reads
    relies_on: tuple[fields.Field, ...] = ()  # it means nothing if no post has these
    names_accounts: bool = False  # it asks the scope for accounts, by their handles
    names_domains: bool = False  # it asks the scope for the posts that link to some
    account_test: str = ""  # for an account with no posts
    keeps_postless_accounts: bool = False  # such an account is not ruled out by it
    sought: frozenset[str] = frozenset()  # the terms, #tags and @names that it looks for, folded
    named: frozenset[str] = frozenset()  # if any, it is only of accounts with such an id or handle


def plain(test: str, *columns: str, relies_on: fields.Field | None = None) -> Condition:
    return Condition(lambda _: test, frozenset(columns), (relies_on,) if relies_on else ())


def seeking(condition: Condition, sought: Iterable[str], sign: str = "") -> Condition:
    return replace(condition, sought=frozenset(sign + x for x in sought if x))


def _joined(word: str, parts: Sequence[Condition]) -> Condition:
    return Condition(
        lambda scope: f" {word} ".join(f"({x.test(scope)})" for x in parts) or "true",
        frozenset().union(*(x.columns for x in parts)),
        sum((x.relies_on for x in parts), ()),
        any(x.names_accounts for x in parts),
        any(x.names_domains for x in parts),
        sought=frozenset().union(*(x.sought for x in parts)),
    )


def all_of(parts: Sequence[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else _joined("and", parts)


def any_of(parts: Sequence[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else _joined("or", parts)


def negated(condition: Condition) -> Condition:
    """A post that lacks what is asked about passes."""
    return Condition(
        lambda scope: f"({condition.test(scope)}) is not true",
        condition.columns,
        condition.relies_on,
        condition.names_accounts,
        condition.names_domains,
    )
