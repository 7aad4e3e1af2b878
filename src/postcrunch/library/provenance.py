"""What a report was made from, and how. Nothing in it depends on when or where that was."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from postcrunch.analyses.base import Analysis
from postcrunch.engine.checksums import About, about_file
from postcrunch.model.ledger import Ledger
from postcrunch.options.declaration import Declaration, among, declared
from postcrunch.options.shared import CountOptions, Options, ReadOptions
from postcrunch.output import rules

# Libraries whose data decide an analysis's answer.
DATA_OF = {"domains": "publicsuffixlist"}


def methods_of(
    options: Options, analyses: Sequence[Analysis], inputs: list[About], ledger: Ledger
) -> dict[str, Any]:
    """How to run changes no answer and may hold an address or a key, so none of it is here."""
    chosen, is_anonymous = options.chosen(), options.pseudonymise
    reading = among(ReadOptions, chosen) | among(CountOptions, chosen)
    if is_anonymous:
        inputs = [{key: x for key, x in one.items() if key != "name"} for one in inputs]
    return {
        "software": "postcrunch",
        "version": version("postcrunch"),
        "data": {DATA_OF[x.name]: version(DATA_OF[x.name]) for x in analyses if x.name in DATA_OF},
        "filters": list(rules.filters_of(options)),
        "options": _stated(options, reading, is_anonymous),
        "analyses": {x.name: _stated(x, x.chosen(), is_anonymous) for x in analyses},
        "rules": dict(rules.counting_rules(options)),
        "ledger": ledger.counts(),
        "inputs": inputs,
    }


def _stated(owner: Declaration, values: dict[str, Any], is_anonymous: bool) -> dict[str, Any]:
    """A file is given by its name, size and checksum."""
    found = rules.shown(type(owner), values, is_anonymous)
    for name, path in values.items():
        if declared(type(owner))[name].is_path:
            short = rules.WITHHELD if is_anonymous else Path(path).name
            found[name] = {"name": short} | about if (about := about_file(path)) else short
    return found
