"""What a store remembers of each file: what it was taken for, what it gave, and what was lost."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from postcrunch.model.ledger import DETAILS, Finding, Ledger

Findings = dict[str, dict[str, int]]


def file_in(text: str, paths: Collection[str]) -> str | None:
    """The file that a document's name, or a message about it, starts with."""
    if text in paths:
        return text
    starts = [text[: x.start()] for x in re.finditer("[/ ]", text)]
    return next((x for x in reversed(starts) if x in paths), None)


def findings_of(
    ledger: Ledger, paths: Collection[str], resumed: Mapping[str, Findings | None]
) -> dict[str, Findings | None]:
    """Those of a file that was `resumed` add to what it had, if that is known."""
    found = [Finding(*x) for x in ledger.findings]  # a receipt has them as lists
    found += (Finding(x, "skipped", DETAILS.sub("", seen), 1) for x, seen in ledger.skipped)
    found += (Finding(x, "open", "arrays", count) for x, count in ledger.unfinished.items())
    for loss in ledger.losses:
        if path := file_in(loss, paths):
            found.append(Finding(path, "lost", DETAILS.sub("", loss.removeprefix(path)).strip()))
    for path, earlier in resumed.items():
        for kind, values in (earlier or {}).items():
            found += (Finding(path, kind, *x) for x in values.items())
    each: dict[str | None, Findings] = defaultdict(dict)
    for name, kind, value, rows in sorted(found):
        values = each[file_in(name, paths)].setdefault(kind, {})
        values[value] = values.get(value, 0) + rows
    return {x: None if resumed.get(x, {}) is None else each[x] for x in paths}
