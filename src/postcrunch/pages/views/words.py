"""Words: the most used words and phrases, and those that set a search or a group apart."""

from collections.abc import Callable

from postcrunch.output.reply import Reply
from postcrunch.pages.frame import comparing
from postcrunch.pages.frame.cards import (
    Card,
    Cell,
    Count,
    Field,
    Name,
    Picker,
    Row,
    Table,
)
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import GROUPING, Links, Visit

SHOWN = 15
LENGTHS = {1: "Words", 2: "Two-word phrases", 3: "Three-word phrases"}
APART = "What sets these posts apart"


def _used(ngram: int) -> Section:
    def make(visit: Visit) -> Card:
        return card(visit.ask("words", ngram=ngram, top=visit.top(SHOWN)), visit)

    return Section(LENGTHS[ngram], make, "third")


def build(page: Visit) -> Page:
    sections = list(map(_used, LENGTHS))
    lead = "A word counts once for each post. Links, mentions and stop words are left out."
    if page.given("query", "against", *GROUPING):
        sections[:0] = [Section("Against", _picker, compared=False), Section(APART, _apart)]
    else:
        lead = "What people say. Search or compare groups to see what sets some posts apart."
    return Page("Words", lead, sections, needs_posts=True)


PARAMETERS = {"against": Parameter("words", "Compared with: {}"), "ngram": Parameter("words")}
ROUTE = Route("/words", build, "Words", PARAMETERS, is_prepared=False)


def _picker(visit: Visit) -> Picker:
    against, sides = visit.get("against"), dict[str, str | None]({"The rest": None})
    for name, group in comparing.groups_of(visit).items():
        if group != visit.get("within"):
            sides[name] = group.partition("=")[2]
    fields = [
        Field("against", "Compared with", against or "", "The rest, or a search"),
        Field(
            "ngram", "By", visit.get("ngram") or "1", "", {str(x): y for x, y in LENGTHS.items()}
        ),
    ]
    others = [Name(x, None if y == against else visit.here(against=y)) for x, y in sides.items()]
    return Picker("What to compare with", fields=fields, suggestions=others * (len(others) > 1))


def _apart(visit: Visit) -> list[Card]:
    """A group is set against other posts of the search, and a search against any others."""
    search, group = visit.get("query"), (visit.get("within") or "").partition("=")[2]
    if visit.get("against") == (group or search):
        return [Table(APART, "whole", empty="These are the posts that are compared with.")]
    against = visit.get("against") or f"-({group or search})"
    against = f"({search}) ({against})" if search and group else against
    reply = visit.ask("words", against=against, ngram=visit.get("ngram"), top=visit.top(SHOWN))
    others = visit.changed(query=against, within=None)
    return [_contrast(reply, visit, others.posts)]


def card(reply: Reply, links: Links) -> Table:
    if "against_posts" in reply.table.column_names:
        return _contrast(reply, links, lambda **_: None)

    def cells(row: Row) -> tuple[Name, Count]:
        return Name(row["word"]), Count(row["posts"], links.posts(has_word=row["word"]))

    ngram = reply.option("ngram")
    columns = "Word" if ngram == 1 else "Phrase", "Posts"
    return table(LENGTHS[ngram], reply, links, columns, cells, width="third")


def _contrast(reply: Reply, links: Links, others: Callable[..., str | None]) -> Table:
    def cells(row: Row) -> list[Cell]:
        word, times = row["word"], 2 ** row["log_ratio"]
        ratio = (
            f"{times:,.{1 if times < 10 else 0}f} times" if row["against_posts"] else "Only here"
        )
        return [
            Name(word),
            Count(row["posts"], links.posts(has_word=word)),
            Count(row["against_posts"], others(has_word=word)),
            Name(ratio),
        ]

    unit = "Word" if reply.option("ngram") == 1 else "Phrase"
    columns = unit, "Posts", "Other posts", "As common"
    found = table(APART, reply, links, columns, cells, width="whole", look="contrast", bars=None)
    if found.rows:
        found.notes = ["The strongest evidence of a difference comes first.", *found.notes]
    return found
