"""The counting rules and options in force, as the pages and a methods file state them."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from postcrunch.options.declaration import Declaration, Declared, declared
from postcrunch.options.filters import Filter, Filters
from postcrunch.options.shared import Options

WITHHELD = "withheld"
TAG_RULES = {
    "entities": "from each post’s own list of tags, or else from its text",
    "text": "from the text",
    "spaced": "from the text, where they stand between spaces",
}
# Dates, and the names of columns and formats.
_IMPERSONAL = {"since", "until", "month", "tz", "date_format", "encoding"}
_IMPERSONAL |= {"column", "columns", "keep", "fields", "group_by"}


class Rule(NamedTuple):
    subject: str
    sentence: str


def counting_rules(options: Options) -> list[Rule]:
    def counted(is_included: bool) -> str:
        return "counted" if is_included else "left out"

    reposts = "counted as posts by the reposter"
    if any(layer.no_reposts for layer in (options, *options.narrowed_by)):
        reposts = "left out"
    deleted = counted(options.keep_deleted)
    rules = [
        Rule("Time zone", f"Times are in {options.tz}"),
        Rule("Copies", "A post counts once, in its latest version and as it was seen last"),
        Rule("Reposts", f"Reposts are {reposts}"),
        Rule("Deleted posts", f"Posts that the input says were deleted are {deleted}"),
        Rule("Private posts", f"Posts that were not public are {counted(options.include_private)}"),
        Rule("Tags", f"Tags are taken {TAG_RULES[options.tag_rule]}, in any case"),
    ]
    scored = "A post with no sentiment of its own has the score of its text's tone, from -1 to 1"
    rules += [Rule("Sentiment", scored)] * options.score_text
    pseudonyms = Rule("Ids and handles", "Ids and handles are replaced with pseudonyms")
    return rules + [pseudonyms] * options.pseudonymise


def _is_harmless(option: Declared) -> bool:
    """Any other text may name someone, so that an option added later cannot leak."""
    if isinstance(option.option, Filter):
        return not option.option.is_personal
    return option.type in (bool, int, float) or bool(option.choices) or option.name in _IMPERSONAL


def shown(kind: type[Declaration], values: Mapping[str, Any], is_anonymous: bool) -> dict[str, Any]:
    """Options' values as JSON has them. Groups keep their names, as in an answer."""
    found = {}
    for name, value in values.items():
        if is_anonymous and not _is_harmless(declared(kind)[name]):
            value = dict.fromkeys(value, WITHHELD) if name == "group" else WITHHELD
        found[name] = _plain(value)
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return list(value)
    return value.isoformat() if isinstance(value, date) else value


def filters_of(options: Options) -> Iterator[dict[str, Any]]:
    """Of the run, and of each `where` of its dataset. A query file is given by its text."""
    for layer in options, *options.narrowed_by:
        values = {name: x for name, x in layer.stated().items() if name in declared(Filters)}
        if layer is options:
            values.pop("tz", None)  # it is a rule, and chooses no posts
        if values:
            yield shown(Filters, values, options.pseudonymise)
