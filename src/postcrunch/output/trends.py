"""Trends reports as tables for a terminal. The other formats have every field."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from postcrunch.model.tones import TONES
from postcrunch.output.readable import Wrap, harmless, readable

Row = dict[str, Any]
KEYS = {"topics": "topic", "hashtags": "tag"}
WHOLE = 0.9  # the counts of periods that are covered so far can be compared
GAP, INDENT = "  ", "    "


class Section(NamedTuple):
    """A table. Each of its rows may have lines of text below it."""

    title: str
    columns: dict[str, list[Any]]
    below: Sequence[Sequence[str]] = ()
    remark: str = ""


def tone_shares(row: Row, suffix: str = "") -> Row:
    """Of the posts that have a tone."""
    toned = sum(row[tone + suffix] for tone in TONES)
    return {tone: row[tone + suffix] / toned if toned else None for tone in TONES}


def _quoted(row: Row) -> list[str]:
    return [f"“{' '.join(row['typical_text'].split())}”"] if row["typical_text"] else []


def _cloud(words: list[Row]) -> str:
    """What one post said is shown only if no word has more."""
    return readable([x for x in words if x["posts"] > 1] or words)


def _table(title: str, rows: Sequence[Row], names: Sequence[str], remark: str = "") -> Section:
    """Without the columns that would say nothing."""
    columns = {name: [row[name] for row in rows] for name in names if rows and name in rows[0]}
    if not any(columns.get("reposts", ())):
        columns.pop("reposts", None)
    if columns.get("person") == columns.get("handle"):
        columns.pop("person", None)
    below = [
        [*filter(None, [_cloud(row.get("words", []))]), *_quoted(row)]
        for row in rows
        if "typical_text" in row
    ]
    return Section(title.replace("_", " ").upper(), columns, below, remark)


def _entries(title: str, rows: Sequence[Row], key: str, remark: str = "") -> Section:
    shares = "share", "share_before", "share_elsewhere"
    return _table(title, rows, (key, "posts", "reposts", *shares, *TONES), remark)


def verdict_on(report: Row, kind: str = "topic") -> str:
    """What its list of rising topics or hashtags rests on, or why that is empty."""
    said, has_none = report["comparison"], report["compared"] and not report[f"rising_{kind}s"]
    return f"{said[0].upper()}{said[1:]}." + f" No {kind} rose by more than chance." * has_none


def _overview(report: Row) -> Iterator[Section]:
    names = "handle", "since", "until", "posts", "reposts", "posts_before", "other_language"
    facts = {name: report[name] for name in names if report[name] is not None}
    yield Section("", {"": list(facts), " ": list(map(readable, facts.values()))})
    if any(report[tone] for tone in TONES):
        columns = {"tone": list(TONES), "posts": [report[tone] for tone in TONES]}
        columns["share"] = list(tone_shares(report).values())
        if report["compared"]:
            columns["share before"] = list(tone_shares(report, "_before").values())
        yield Section("TONES", columns)
    if quoted := _quoted(report):
        yield Section("TYPICAL POST", {}, remark=quoted[0])


def _of_one(report: Row) -> Iterator[Section]:
    yield from _overview(report)
    if not report["posts"]:
        return
    yield Section("RISING", {}, remark=verdict_on(report))
    for name, key in KEYS.items():
        if rows := report[f"rising_{name}"]:
            yield _entries("", rows, key)
    yield from (_entries(name, report[name], key) for name, key in KEYS.items() if report[name])
    for name in filter(report.get, ("mentioned_by", "mentioned_with")):
        yield _table(name, report[name], ("handle", "person", "posts", "reposts"))
    if report["days"]:
        yield _entries("days", report["days"], "day")


def _side_by_side(reports: Sequence[Row]) -> Iterator[Section]:
    is_compared = any(x["compared"] for x in reports)
    names = ["group", "posts", "share_of_voice", *["share_before"] * is_compared, *TONES]
    rows = [x | tone_shares(x) | {"share_before": x["share_of_voice_before"]} for x in reports]
    yield _table("", rows, names)._replace(below=())
    for report in (x for x in reports if x["posts"]):
        apart, name = report["distinctive_topics"], report["group"]
        remark = "" if apart else "No topic does by more than chance."
        yield from (Section(f"{name}: TYPICAL POST", {}, remark=x) for x in _quoted(report))
        yield _entries("", apart, "topic", remark)._replace(title=f"{name}: WHAT SETS IT APART")
        if report["coverage"] is not None:
            rising = _entries("", report["rising_topics"], "topic", verdict_on(report))
            yield rising._replace(title=f"{name}: RISING")


def _cell(value: Any) -> str:
    return f"{value:.1%}" if isinstance(value, float) else harmless(readable(value))


def _drawn(section: Section, wrap: Wrap) -> Iterator[str]:
    from rich.cells import cell_len

    yield from filter(None, [harmless(section.title)])
    if section.remark:
        yield from wrap(harmless(section.remark), 0)
    columns = []
    for name, values in section.columns.items():
        cells = [name.replace("_", " "), *map(_cell, values)]
        width, is_text = max(map(cell_len, cells)), any(isinstance(x, str) for x in values)
        spaces = (" " * (width - cell_len(x)) for x in cells)
        columns.append([x + y if is_text else y + x for x, y in zip(cells, spaces, strict=True)])
    heading, *lines = list(map(GAP.join, zip(*columns, strict=True))) or [""]
    if heading.strip():
        yield from (heading, "─" * cell_len(heading))
    for line, texts in zip(lines, section.below or [()] * len(lines), strict=True):
        yield line
        yield from (INDENT + x for text in texts for x in wrap(harmless(text), len(INDENT)))
    yield ""


def report_lines(reports: Iterable[Row], is_grouped: bool, wrap: Wrap) -> Iterator[str]:
    """What people typed is indented or quoted, so that it cannot pass for a figure."""
    if is_grouped:
        sections = _side_by_side(list(reports))
    else:
        sections = (section for report in reports for section in _of_one(report))
    return (line for section in sections for line in _drawn(section, wrap))
