"""Posts over time, as bars, or as a line for each group."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from postcrunch.options.periods import zone_of
from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply
from postcrunch.pages.frame import comparing
from postcrunch.pages.frame.cards import Card, Cell, Count, Name, Row, Table, merged_notes
from postcrunch.pages.frame.lists import extent_of, table
from postcrunch.pages.frame.names import period_name
from postcrunch.pages.frame.page import Parameter, Section
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.parts.time_axis import Span, count_ticks, span_of, spans_of, time_ticks

# The longest span that is drawn by each length, unless another is asked for.
LONGEST_DAYS = {"minute": 0.1, "5min": 0.4, "15min": 1, "hour": 3, "day": 400, "week": 2500}
LONGEST_DAYS |= {"month": 15_000, "year": float("inf")}
SHORTEST_DAYS = {"week": 7, "month": 28, "year": 365}
LENGTHS = {"5min": "5 minutes", "15min": "15 minutes"}
PARAMETERS = {"by": Parameter("timeline")}  # of a page that has the `section`
WIDTH, HEIGHT = 100_000, 1000  # of the drawing, which is stretched over its box
MARK_PIXELS = 24
MOST_WITH_GAPS, MOST_SIDE_BY_SIDE, ROWS_IN_TABLE = 160, 48, 60  # bars, bars of groups, rows


class Series(NamedTuple):
    name: str
    posts: Mapping[str, int]  # in each period
    behind: Callable[..., str | None]  # the link to some of its posts


class Mark(NamedTuple):
    """Something to point out above a period, such as a spike."""

    period: str
    label: str
    href: str | None = None


class Drawing(NamedTuple):
    """Places are shares of the box, from its left and from its bottom."""

    shape: str  # bars, stacks or lines
    paths: list[str]
    times: list[tuple[float, str]]
    counts: list[tuple[float, str]]
    marks: list[tuple[str, int, Mark]]  # each with its place in CSS, and its number
    data: Row  # for timeline.js
    size: tuple[int, int] = (WIDTH, HEIGHT)


@dataclass
class Chart(Table):
    """Its table has the same counts and links, for those with no pointer or no script."""

    series: Sequence[Series] = ()
    by: str = "day"
    key: str = "period"  # the parameter that chooses a period's posts
    options: Options = dataclasses.field(default_factory=Options)
    marks: Sequence[Mark] = ()
    reply: Reply | None = None
    stack: Literal["posts", "shares"] | None = None  # if the series are parts of one whole
    assets = "timeline.css", "timeline.js"

    def beside(self, groups: Mapping[str, Card | None], links: Links) -> Card:
        if self.stack:
            return super().beside(groups, links)
        series = [
            x.series[0]._replace(name=name)
            if isinstance(x, Chart)
            else Series(name, {}, links.posts)
            for name, x in groups.items()
        ]
        merged = dataclasses.replace(self, series=series, notes=merged_notes(groups), switch=())
        merged.tabulate(links)
        if self.reply and isinstance(links, Visit):
            named = list(comparing.groups_of(links).values())
            asked = {**self.reply.asked, "query": links.filters.get("query"), "group": named}
            merged.download = links.download(dataclasses.replace(self.reply, asked=asked))
        return merged

    def tabulate(self, links: Links) -> None:
        """Fill its table with a row for each period, and a column for each series."""
        periods = list(self.spans())
        self.extent = extent_of(self.title, links, len(periods), len(periods), ROWS_IN_TABLE)
        self.columns, self.bars = ["Period", *(x.name for x in self.series)], None
        self.rows = [
            [
                Name(period_name(x, self.by)),
                *(Count(y.posts.get(x, 0), y.behind(**{self.key: x})) for y in self.series),
            ]
            for x in (periods[at] for at in self.extent.rows)
        ]

    @property
    def length(self) -> str:
        return LENGTHS.get(self.by, self.by)

    def spans(self) -> dict[str, Span]:
        periods = {x for one in self.series for x in one.posts}
        return spans_of(list(periods), self.by, zone_of(self.options.tz))

    def drawing(self) -> Drawing | None:
        if not (spans := self.spans()):
            return None
        zone, (since, until) = zone_of(self.options.tz), self.options.period()
        start, end = min(x.start for x in spans.values()), max(x.end for x in spans.values())
        wholes = {x: sum(one.posts.get(x, 0) for one in self.series) for x in spans}
        tallest = max(x for one in self.series for x in one.posts.values())
        counts = count_ticks(max(wholes.values()) if self.stack else tallest)
        levels = [(x / counts[-1], f"{x:,}") for x in counts]
        if self.stack == "shares":
            levels = [(x / 4, f"{x / 4:.0%}") for x in range(5)]
        else:
            wholes = dict.fromkeys(spans, counts[-1])

        def share(at: float) -> float:
            return (at - start) / (end - start)

        edges = {
            x: (round(WIDTH * share(y.start)), round(WIDTH * share(y.end)))
            for x, y in spans.items()
        }
        slots = WIDTH / max(max(right - left for left, right in edges.values()), 1)
        are_bars = len(self.series) == 1 or slots * len(self.series) <= MOST_SIDE_BY_SIDE
        gap = 0.08 * WIDTH / slots * (slots <= MOST_WITH_GAPS)
        gap = 0.4 * WIDTH if len(spans) == 1 and are_bars else gap  # a lone bar is no wall
        each = [
            [(*y, HEIGHT * one.posts.get(x, 0) / wholes[x]) for x, y in edges.items()]
            for one in self.series
        ]
        if self.stack:
            paths = _stacks(each, gap)
        else:
            paths = [
                "".join(_bars(x, gap, number, len(each)) if are_bars else _line(x))
                for number, x in enumerate(each)
            ]
        periods = [
            [
                *edges[x],
                x,
                # Narrowing the dates never widens them.
                int(not since or span.start > since.timestamp()),
                span.until if not until or span.end < until.timestamp() else "",
                *(one.posts.get(x, 0) for one in self.series),
            ]
            for x, span in spans.items()
        ]
        series = [[x.name, x.behind()] for x in self.series]
        ticks = [(share(at), label) for at, label in time_ticks(start, end, self.by, zone)]
        if len(spans) == 1:
            ticks = [(0.5, period_name(x, self.by)) for x in spans]
        marks = sorted(
            (share(span.middle), number, x)
            for number, x in enumerate(self.marks, 1)
            if start <= (span := span_of(x.period, self.by, zone)).start < end
        )
        places = _apart([x for x, *_ in marks])
        return Drawing(
            "stacks" if self.stack else "bars" if are_bars else "lines",
            paths,
            ticks,
            levels,
            [(at, number, x) for at, (_, number, x) in zip(places, marks, strict=True)],
            {"by": self.by, "key": self.key, "width": WIDTH, "series": series, "periods": periods},
        )


def _apart(places: Sequence[float]) -> Iterator[str]:
    """Marks that would touch give way equally. Only the browser knows the width, so this is CSS."""
    for own in range(len(places)):
        pushes = [f"{x:.2%} + {(own - at) * MARK_PIXELS}px" for at, x in enumerate(places)]
        middle = f"(max({', '.join(pushes[: own + 1])}) + min({', '.join(pushes[own:])})) / 2"
        before, after = own * MARK_PIXELS, (len(places) - 1 - own) * MARK_PIXELS
        yield f"clamp({before}px, {middle}, 100% - {after}px)"


Heights = Sequence[tuple[int, int, float]]  # each period's left, right and height


def _bars(heights: Heights, gap: float, number: int, count: int) -> Iterator[str]:
    for left, right, height in heights:
        if height:
            width = max((right - left - 2 * gap) / count, 1)
            start = left + gap + number * width
            yield f"M{start:.0f} {HEIGHT}v-{max(height, 4):.0f}h{width:.0f}V{HEIGHT}z"


def _stacks(each: Sequence[Heights], gap: float) -> list[str]:
    paths, floors = [], [float(HEIGHT)] * len(each[0])
    for heights in each:
        paths.append(
            "".join(
                f"M{left + gap:.0f} {floor:.1f}v-{height:.1f}H{right - gap:.0f}V{floor:.1f}z"
                for (left, right, height), floor in zip(heights, floors, strict=True)
                if height
            )
        )
        floors = [floor - height for (*_, height), floor in zip(heights, floors, strict=True)]
    return paths


def _line(heights: Heights) -> Iterator[str]:
    """Through the middle of each period, and along zero where periods are missing."""
    reached = 0
    for at, (left, right, height) in enumerate(heights):
        if left > reached:
            half = min(right - left, left - reached) // 2
            yield f"L{reached + half} {HEIGHT}H{left - half}"
        yield f"{'L' if at else 'M'}{(left + right) // 2} {HEIGHT - height:.0f}"
        reached = right


def chart(
    title: str,
    reply: Reply,
    links: Links,
    columns: Sequence[str],
    cells: Callable[[Row], Sequence[Cell]],
    behind: Callable[..., str | None],
    key: str = "period",
    **looks: Any,
) -> Chart:
    """Of a reply that has `posts`, and its periods in the column `key`."""
    listed = table(title, reply, links, columns, cells, ROWS_IN_TABLE, **{"width": "whole"} | looks)
    posts = dict(zip(reply.table[key].to_pylist(), reply.table["posts"].to_pylist(), strict=True))
    if reply.cut or len(posts) < reply.total:
        listed.notes = [*listed.notes, f"Only the first {len(posts):,} periods are drawn."]
    series, by = [Series("", posts, behind)], reply.option("by") if key == "period" else key
    return Chart(**vars(listed), series=series, by=by, key=key, options=links.options, reply=reply)


def timeline(reply: Reply, links: Links) -> Chart:
    def behind(**choice: str) -> str | None:
        return links.posts(by=reply.asked.get("by"), **choice)

    def cells(row: Row) -> tuple[Name, Count]:
        name = Name(period_name(row["period"], reply.option("by")))
        return name, Count(row["posts"], behind(period=row["period"]))

    return chart("Timeline", reply, links, ("Period", "Posts"), cells, behind)


def length_for(visit: Visit) -> tuple[str, list[Name]]:
    """The length of period that is asked for or suits the posts' span, and a switch to others."""
    [summary] = visit.ask("summary").rows
    days = (summary["last"] - summary["first"]) / timedelta(1) if summary["first"] else 0
    by = visit.get("by") or next(x for x, most in LONGEST_DAYS.items() if days < most)
    return by, [
        Name(LENGTHS.get(x, x.title()), None if x == by else visit.varied(by=x))
        for x, most in LONGEST_DAYS.items()
        if SHORTEST_DAYS.get(x, 0) <= days < most * 20 or x == by
    ]


def section(marks: Callable[[Visit, str], Sequence[Mark]] = lambda *_: ()) -> Section:
    """By a length that suits the span of all the posts. `marks` is given that length."""

    def make(visit: Visit) -> Iterator[Card]:
        by, switch = length_for(visit)
        each = Section("Timeline", lambda group: timeline(group.ask("timeline", by=by), group))
        for card in comparing.cards_of(each, visit):
            assert isinstance(card, Chart)
            card.marks, card.switch = marks(visit, by), switch
            yield card

    return Section("Timeline", make, compared=False)  # it does so itself, to choose one length
