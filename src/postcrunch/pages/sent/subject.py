"""What a report is about, in words. It is taken from the methods, which withhold what they must."""

from collections.abc import Sequence
from typing import Any

from postcrunch.output.methods import Methods
from postcrunch.output.readable import amount, listed
from postcrunch.output.reply import Reply
from postcrunch.output.rules import WITHHELD
from postcrunch.pages.frame.comparing import COLUMNS
from postcrunch.pages.frame.names import (
    day_name,
    language_name,
    moment_name,
    month_name,
    platform_name,
)

MOST_NAMED, LONGEST_QUERY = 4, 80
_ABOUT_A_HANDLE = "trends", "responses"  # whose `handle` column is the one asked about
# The filters that give a report its subject. The methods state every one.
_SUBJECTS = {
    "query": "“{}”",
    "query_file": "“{}”",
    "match": "“{}”",
    "with_tag": "#{}",
    "author": "posts by {}",
    "community": "posts in {}",
    "domain": "posts that link to {}",
}


def _values(given: Any) -> list[str]:
    return [x for x in (given if isinstance(given, list) else [given]) if x and x != WITHHELD]


def _some(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], *[f"{more:,} more"] * (more > 0)])


def _filters(methods: Methods, name: str) -> list[Any]:
    return [x for layer in methods["filters"] for x in _values(layer.get(name))]


def _asked(methods: Methods, name: str) -> Any:
    return next((x[name] for x in methods["analyses"].values() if name in x), None)


def handles(methods: Methods, replies: Sequence[Reply]) -> str:
    """With pseudonyms, as the answers spell them."""
    names = _values(given := _asked(methods, "handle"))
    if given == WITHHELD:
        about = (x.table for x in replies if x.name in _ABOUT_A_HANDLE)
        spelled = [x for table in about for x in table["handle"].unique().to_pylist() if x]
        names = list(dict.fromkeys(spelled))
    each = (x.strip().removeprefix("@") for name in names for x in name.split(","))
    return _some([f"account {x}" if x.isdigit() else f"@{x}" for x in each if x])


def _chosen(methods: Methods) -> list[str]:
    def short(text: str) -> str:
        text = " ".join(text.split())
        return text if len(text) <= LONGEST_QUERY else f"{text[:LONGEST_QUERY]}…"

    return [
        form.format(short(x).lstrip("#") if name == "with_tag" else short(x))
        for name, form in _SUBJECTS.items()
        for x in _filters(methods, name)
    ]


def _compared(methods: Methods) -> str:
    if column := _asked(methods, "group_by"):
        return f"by {COLUMNS[column].label.lower() if column in COLUMNS else column}"
    named = list(_asked(methods, "group") or ())
    return _some(named) + " compared" * (len(named) > 1)


def _period(methods: Methods) -> str:
    months = list(map(month_name, _filters(methods, "month")))
    ends = (("from", "since"), ("before", "until"))
    edges = [f"{word} {moment_name(x)}" for word, name in ends for x in _filters(methods, name)]
    return ", ".join(months + edges)


def _inputs(methods: Methods) -> str:
    inputs = methods["inputs"]
    if len(inputs) > MOST_NAMED:
        return amount(len(inputs), "file" if all(x["kind"] == "file" for x in inputs) else "input")
    return listed([x["name"].rpartition("/")[2] for x in inputs if "name" in x])


def title(methods: Methods, replies: Sequence[Reply]) -> str:
    """As in "@example_air, February 2021". With no subject, it is the input's name."""
    subject = _some(list(filter(None, [handles(methods, replies), *_chosen(methods)])))
    compared = _compared(methods)
    if not subject and (not compared or _asked(methods, "group_by")):
        is_chosen = any(x.keys() & _SUBJECTS.keys() for x in methods["filters"])
        inputs = _inputs(methods)
        subject = "Chosen posts" if is_chosen else f"Posts in {inputs}" if inputs else "Posts"
    joint = ", " if _asked(methods, "group_by") else ": "
    about = joint.join(filter(None, [subject, compared]))
    text = ", ".join(filter(None, [about, _period(methods)]))
    return text.replace("posts", "Posts", 1) if text.startswith("posts ") else text


def scope(methods: Methods, replies: Sequence[Reply]) -> str:
    """Which posts were counted, as a sentence."""
    words = [amount(methods["ledger"]["posts"], "post")]
    for name, word, spelled in ("lang", "in", language_name), ("platform", "on", platform_name):
        values = [x.strip() for given in _filters(methods, name) for x in given.split(",")]
        words += [f"{word} {' or '.join(map(spelled, values))}"] * bool(values)
    words += [f"from {x}" for x in [_inputs(methods)] if x]
    text = " ".join(words)
    for row in (x.rows[0] for x in replies if x.name == "summary" and x.rows[0]["first"]):
        text += f", {' to '.join(dict.fromkeys(map(day_name, (row['first'], row['last']))))}"
    return f"{text}."
