"""The cards that a report makes of each analysis's reply. Any other reply is a plain table.

With groups, each group's rows are drawn apart, and the cards of one title are then set `beside`
each other, as on the server's pages.
"""

from collections.abc import Callable, Sequence

from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import Card
from postcrunch.pages.frame.visit import Links
from postcrunch.pages.parts import post_cards, rankings, spikes, timeline
from postcrunch.pages.sent import tables
from postcrunch.pages.views import coordination, network, overview, places, tone, trends, words

# In the report's order.
CARDS: dict[str, Callable[[Reply, Links], Card | Sequence[Card]]] = {
    "summary": overview.tiles,
    "count": tables.counts,
    "timeline": timeline.timeline,
    "spikes": spikes.spikes,
    "sentiment": tone.in_report,
    "trends": trends.whole_report,
    "authors": rankings.AUTHORS.cards,
    "tags": rankings.TAGS.cards,
    "words": words.card,
    "languages": rankings.LANGUAGES.cards,
    "communities": rankings.COMMUNITIES.cards,
    "reposted": rankings.REPOSTED.cards,
    "domains": rankings.DOMAINS.cards,
    "links": rankings.LINKS.cards,
    "network": network.cards,
    "coordination": coordination.cards,
    "grid": places.report_cards,
    "places": places.report_cards,
    "travellers": places.travellers,
    "posts": post_cards.in_report,
}
