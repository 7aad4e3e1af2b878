"""The search syntax of X, to conditions. docs/search.md describes it."""

import functools
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from postcrunch.errors import InputError
from postcrunch.model import kept, terms
from postcrunch.options import operators
from postcrunch.options.conditions import Condition, all_of, any_of, negated
from postcrunch.options.operators import OPERATORS, Operator

MOST_CHARACTERS, MOST_TESTS, DEEPEST = 1_000_000, 200, 20
_GRAMMAR = r"""
    ?any: all (_OR all)*
    ?all: one (_AND? one)*
    ?one: NOT one -> negation | "(" any ")" | FIELD (VALUE | PHRASE) -> field | PHRASE | WORD

    _OR.3: /OR(?![^\s()"“])/
    _AND.3: /AND(?![^\s()"“])/
    NOT.3: /NOT(?![^\s()"“])|-(?=\S)/
    FIELD.2: /([^\W\d][\w.-]*|"[^"]+"):(?!\/\/)/
    PHRASE: /["“„][^"“”]*["“”]/
    WORD: /[^\s()"“”„]+/
    VALUE: /[^\s()"“”„]+/
    %ignore /\s+/
"""
_HINTS = {
    "$END": "the query ends too soon: a word or a closing bracket is missing",
    "RPAR": "a word must come before this bracket, or it has no opening one",
    "LPAR": "an operator takes one value: write (from:a OR from:b)",
    "_OR": 'OR stands between two terms. To search for the word, write "or"',
    "_AND": 'AND stands between two terms. To search for the word, write "and"',
}
_SENTENCE_MARKS = ",.;:!?…"
_SHOWN = 60  # characters on each side of a mistake


class _Mistake(Exception):
    def __init__(self, at: int, hint: str) -> None:
        self.at, self.hint = at, hint


class _Term(NamedTuple):
    operator: Operator
    value: str
    at: int


@functools.cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="any", parser="lalr")


def _tree(text: str) -> Any:
    from lark import UnexpectedCharacters, UnexpectedToken

    try:
        return _parser().parse(text)
    except UnexpectedCharacters as error:
        raise _Mistake(error.pos_in_stream or 0, "this quotation mark has no partner") from None
    except UnexpectedToken as error:
        kind, start = error.token.type, error.token.start_pos or 0
        hint = _HINTS.get(kind, "a word must come here")
        raise _Mistake(len(text.rstrip()) if kind == "$END" else start, hint) from None


def _words(token: Any) -> str:
    """A word or phrase as a term. Between a phrase's words, punctuation is as good as a space."""
    is_phrase = token.type == "PHRASE"
    words = re.sub(r"[\0- ]", " ", terms.searchable(token[1:-1] if is_phrase else token)).split()
    if len(words) > 1:
        words = list(filter(None, (x.strip(_SENTENCE_MARKS) for x in words)))
    stem = " ".join(words).removesuffix(terms.PREFIX)
    if not stem.strip() or stem.endswith(" "):
        raise _Mistake(token.start_pos, 'a word must come here, as in delay* or "late flight"')
    if re.search("https?://", stem):
        raise _Mistake(token.start_pos, "words are not looked for in links: write url:example.org")
    if not is_phrase and terms.PREFIX in stem:
        hint = "* stands only at the end of a word. To search for the sign, use quotes"
        raise _Mistake(token.start_pos + token.index(terms.PREFIX), hint)
    if token in ("AND", "OR"):  # where no operator can stand, the lexer takes it for a word
        raise _Mistake(token.start_pos, _HINTS[f"_{token}"])
    if not is_phrase and stem == "-":
        raise _Mistake(token.start_pos, "write the - with no space after it")
    if not is_phrase and token == "or":
        logging.getLogger("postcrunch").warning('"or" is taken as a word: the operator is OR')
    return " ".join(words)


@functools.cache
def _own_column(name: str) -> Operator:
    return functools.partial(operators.in_own_column, kept.given_as(name))


def _term(node: Any) -> _Term | None:
    """None for what is made of other terms."""
    if isinstance(node, str):
        token: Any = node
        if token.type == "WORD" and len(token) > 1 and token[0] in "#＃@＠":
            operator = operators.tagged_like if token[0] in "#＃" else operators.mentioning
            return _Term(operator, token[1:], token.start_pos)
        return _Term(operators.saying, _words(token), token.start_pos)
    if node.data != "field":
        return None
    field, value = node.children
    name, text = field[:-1], value[1:-1] if value.type == "PHRASE" else str(value)
    if value.start_pos > field.end_pos or not text.strip():
        hint = f'a value must follow {field} with no space. To search for the word, write "{name}"'
        raise _Mistake(field.end_pos, hint)
    return _Term(OPERATORS.get(name.lower()) or _own_column(name.strip('"')), text, value.start_pos)


def _flattened(node: Any, kind: str) -> Iterator[Any]:
    waiting = [node]
    while waiting:
        if getattr(node := waiting.pop(), "data", None) == kind:
            waiting += reversed(node.children)
        else:
            yield node


def _start_of(node: Any) -> int:
    while not isinstance(node, str):
        node = node.children[0]
    return node.start_pos  # type: ignore[attr-defined]


def _tested(operator: Operator, alike: list[_Term]) -> Condition:
    try:
        return operator(tuple(dict.fromkeys(x.value for x in alike)))
    except InputError as error:
        if len(alike) == 1:
            raise _Mistake(alike[0].at, str(error)) from None
    return any_of([_tested(operator, [x]) for x in alike])  # which raises for the one at fault


def _condition(node: Any, depth: int, count: Callable[[Any], None]) -> Condition:
    """Terms of one operator that are joined by OR make one test, however many they are."""
    if depth > DEEPEST:
        raise _Mistake(_start_of(node), f"a query is nested at most {DEEPEST} levels deep")
    parts, alike = [], defaultdict(list)
    for one in _flattened(node, "any"):
        if term := _term(one):
            if term.operator not in alike:
                count(one)
            alike[term.operator].append(term)
        elif one.data == "negation":
            parts.append(negated(_condition(one.children[1], depth + 1, count)))
        else:
            parts.append(all_of([_condition(x, depth + 1, count) for x in _flattened(one, "all")]))
    return any_of([*(_tested(*pair) for pair in alike.items()), *parts])


@functools.lru_cache(64)
def conditions_of(text: str, flag: str = "--query") -> tuple[Condition, ...]:
    """All of them must hold. An error shows the place, and `flag` says which query it is in."""
    tests = iter(range(MOST_TESTS, -1, -1))

    def count(node: Any) -> None:
        if not next(tests):
            hint = f"a query has at most {MOST_TESTS} tests. A list with OR counts as one"
            raise _Mistake(_start_of(node), f"{hint}, so write -(a OR b) for -a -b")

    if not text.strip() or len(text) > MOST_CHARACTERS:
        raise InputError(f"{flag} has from 1 to {MOST_CHARACTERS:,} characters")
    text = text.encode(errors="replace").decode()
    try:
        return tuple(_condition(x, 0, count) for x in _flattened(_tree(text), "all"))
    except _Mistake as mistake:
        raise InputError(f"{flag}: {mistake.hint}\n{_pointing(text, mistake.at)}") from None


def _pointing(text: str, at: int) -> str:
    from rich.cells import cell_len

    before, after = text[:at].rpartition("\n")[2][-_SHOWN:], text[at:].partition("\n")[0][:_SHOWN]
    before, after = (re.sub(r"\s", " ", x) for x in (before, after))
    number = text.count("\n", 0, at) + 1
    before = f"  line {number}: " * ("\n" in text.strip()) + before
    return f"  {before}{after}\n  {' ' * cell_len(before)}^"


def operator_like(name: str) -> str | None:
    """The operator that a column's name may be a slip for."""
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), OPERATORS, 1, 0.75)), None)
