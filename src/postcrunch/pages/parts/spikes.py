"""Spikes: numbered marks on the timeline, and a list of what each was about."""

import contextlib

from postcrunch.errors import LimitError
from postcrunch.output.readable import amount
from postcrunch.output.reply import Reply
from postcrunch.pages.frame import comparing
from postcrunch.pages.frame.cards import Card, Cell, Chip, Chips, Count, Name, Row
from postcrunch.pages.frame.lists import table
from postcrunch.pages.frame.names import period_name, post_link
from postcrunch.pages.frame.page import Section
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.parts.timeline import Mark, length_for

MARKED = 5
NOTE = "A spike has far more posts than the periods around it. Its words set its posts apart."
OF_ALL = "These are the spikes of all the posts, whether they are in a group or not."


def marks(visit: Visit, by: str) -> list[Mark]:
    def mark(row: Row) -> Mark:
        about = f" about {', '.join(row['words'])}" * bool(row["words"])
        label = f"{period_name(row['period'], by)}: {amount(row['posts'], 'post')}{about}"
        return Mark(row["period"], label, visit.posts(period=row["period"], by=by))

    with contextlib.suppress(LimitError):  # the list says so, and the timeline stands
        return list(map(mark, visit.ask("spikes", by=by, top=MARKED).rows))
    return []


def spikes(reply: Reply, links: Links) -> Card:
    by = reply.option("by")

    def cells(row: Row) -> list[Cell]:
        choice = {"period": row["period"], "by": by}
        first, last = (period_name(row[f"{x}_period"], by) for x in ("first", "last"))
        span = f"Lasted from {first} to {last}".replace("Week", "week") * (first != last)
        name = Name(period_name(row["period"], by), detail=span)
        about = [Name(x, links.posts(has_word=x, **choice)) for x in row["words"]]
        if post := post_link(row["top_post_id"], None, links):
            about.append(Name("Its top post →", post))
        counts = Count(row["posts"], links.posts(**choice)), Count(round(row["expected"]))
        return [name, *counts, Chips(about, Chip, len(about))]

    columns = "Peak", "Posts", "Expected", "About"
    card = table("Spikes", reply, links, columns, cells, width="whole", look="spikes", bars=None)
    card.notes = [NOTE, *card.notes]
    return card


def _listed(visit: Visit) -> list[Card]:
    reply = visit.ask("spikes", by=length_for(visit)[0], top=visit.top(MARKED))
    card = spikes(reply, visit)
    card.notes = [OF_ALL] * comparing.is_comparing(visit) + [*card.notes]
    return [card] if len(reply.table) else []


SECTION = Section("Spikes", _listed, compared=False)  # as the marks are, of all the posts
