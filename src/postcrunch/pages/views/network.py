"""Network: the leading accounts as a drawing, the clusters that they form, and their ranking."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from postcrunch.model.edges import KINDS
from postcrunch.output.readable import amount
from postcrunch.output.reply import MOST_DRAWN, Reply
from postcrunch.pages.frame.cards import (
    Card,
    Cell,
    Count,
    Name,
    Picker,
    Row,
    Share,
    Table,
    cause_of,
)
from postcrunch.pages.frame.lists import PAST_THE_END, extent_of, table, total_of
from postcrunch.pages.frame.names import account_name, domain_name, member_name, shortened, tag_name
from postcrunch.pages.frame.page import Page, Parameter, Route, Section
from postcrunch.pages.frame.visit import Links, Visit
from postcrunch.pages.parts import graph_layout
from postcrunch.pages.parts.graph_layout import HEIGHT, HOLDS_A_LABEL, WIDTH

COLOURS, RANKED = 10, 15
MOST_TIES, LONGEST_LABEL = 1500, 22
LEAST_RADIUS, MOST_RADIUS = 2.5, 24
UNNAMED = "Another account"
SPARSE = (
    "Many leaders have no tie with another, so the first of them are drawn with some of the "
    "accounts that turn to each most."
)
CHANCE = "Even a random network has clusters, so read what they post before calling them camps."


class Node(NamedTuple):
    name: Name
    cluster: int
    at: complex
    radius: float
    label: str
    level: int | None  # the first of the drawing's widths that has room for its label

    @property
    def holds_its_label(self) -> bool:
        return self.radius >= HOLDS_A_LABEL


@dataclasses.dataclass
class Graph(Card):
    nodes: Sequence[Node] = ()
    ties: Sequence[tuple[int, int]] = ()
    key: Sequence[tuple[int, Name]] = ()  # each cluster that has a colour
    size: tuple[int, int] = (WIDTH, HEIGHT)
    assets = "network.css", "network.js"

    def ties_by_cluster(self) -> dict[int, list[tuple[complex, complex]]]:
        """Those between clusters are of cluster 0, and come first."""
        found: dict[int, list[tuple[complex, complex]]] = {0: []}
        for one, other in ((self.nodes[x], self.nodes[y]) for x, y in self.ties):
            cluster = one.cluster * (one.cluster == other.cluster)
            found.setdefault(cluster, []).append((one.at, other.at))
        return found


class Cluster(NamedTuple):
    number: int
    accounts: Name
    traits: dict[str, list[Name]]


@dataclasses.dataclass
class Clusters(Card):
    items: Sequence[Cluster] = ()
    assets = ("network.css",)


def build(page: Visit) -> Page:
    def accounts(visit: Visit) -> Reply:
        return visit.ask("network", **visit.given(*PARAMETERS), top=max(visit.top(), MOST_DRAWN))

    def described(visit: Visit) -> list[Card]:
        reply = visit.ask("network", **visit.given("kind"), clusters=True, top=visit.top(COLOURS))
        return clusters(reply, visit)

    sections = [
        Section("Kind", _kinds, compared=False),
        Section("Graph", lambda x: graph(accounts(x), x)),
        *[Section("Clusters", described)] * (not page.get("cluster")),
        Section("Ranking", lambda x: ranking(accounts(x), x)),
    ]
    return Page("Network", "Who turns to whom, and which camps they form.", sections)


PARAMETERS = {"kind": Parameter("network"), "cluster": Parameter("network", "Only cluster {}")}
ROUTE = Route("/network", build, "Network", PARAMETERS)


def _kinds(visit: Visit) -> Picker:
    """Another kind has other clusters."""
    names = [(None, "All ties"), *((x, x.title()) for x in KINDS[::-1])]
    now = visit.get("kind")
    others = [Name(y, None if x == now else visit.here(kind=x, cluster=None)) for x, y in names]
    return Picker("Kind of tie", suggestions=others)


def cards(reply: Reply, links: Links) -> list[Card]:
    if "leaders" in reply.table.column_names:
        return clusters(reply, links) or [Clusters("Clusters")]
    return [*([graph(reply.uncut or reply, links)] if reply.asides else []), *ranking(reply, links)]


def _account(row: Row, links: Links) -> Name:
    return account_name(row["handle"], row["id"], row["platform"], links)


def _cluster(reply: Reply, links: Links, number: int) -> str | None:
    return links.to("/network", kind=reply.asked.get("kind"), cluster=number)


def _nodes(reply: Reply, links: Links) -> list[Node]:
    """A circle's area is its PageRank, unless that would be too small to see.

    An account that is not among the first rows has no name, and opens its cluster.
    """
    rows, ties = reply.rows[:MOST_DRAWN], tuple(reply.asides["ties"])
    ranked, numbers, ranks = zip(*reply.asides["drawn"], strict=True)
    shares = [x / ranks[0] for x in ranks]
    largest = min(MOST_RADIUS, (0.03 * WIDTH * HEIGHT / sum(shares)) ** 0.5)  # so that equals fit
    radii = tuple(max(largest * x**0.5, LEAST_RADIUS) for x in shares)
    named = [_account(rows[x], links) for x in ranked if x < len(rows)]
    others = [Name(UNNAMED, _cluster(reply, links, x)) for x in numbers[len(named) :]]
    places = graph_layout.places_of(numbers, radii, ties)
    labels = [shortened(x.text, LONGEST_LABEL) for x in (*named, *others)]
    leaders = (numbers.index(x) for x in dict.fromkeys(numbers) if x <= COLOURS)
    order = [x for x in dict.fromkeys([0, *leaders, *range(len(named))]) if x < len(named)]
    levels = graph_layout.label_levels(places, radii, list(map(len, labels)), order)
    each = zip([*named, *others], numbers, places, radii, labels, strict=True)
    return [Node(*x, levels.get(at)) for at, x in enumerate(each)]


def graph(reply: Reply, links: Links) -> Graph:
    card = Graph("The network", "whole", empty=cause_of(reply))
    if not len(reply.table):
        return card
    whole, ties = reply.asides, reply.asides["ties"]
    strongest = sorted(ties, key=lambda x: -x[2])[:MOST_TIES]
    card.nodes, card.ties = _nodes(reply, links), [x[:2] for x in strongest]
    leaders = {x.cluster: x.label for x in card.nodes[::-1] if x.cluster <= COLOURS}
    card.key = [
        (x, Name("" if y == UNNAMED else y, _cluster(reply, links, x)))
        for x, y in sorted(leaders.items())
    ]
    among = amount(len(ties), "tie")
    among = (
        f"the {MOST_TIES:,} strongest of the {among}" if len(ties) > MOST_TIES else f"the {among}"
    )
    accounts = amount(whole["listed"], "account")
    card.notes = [
        f"Drawn: {len(card.nodes):,} of {accounts}, and {among} among them.",
        *[SPARSE] * whole["is_sparse"],
        "Size is PageRank, and colour is cluster.",
        *[f"Clusters after the {COLOURS} largest are grey."]
        * any(x.cluster > COLOURS for x in card.nodes),
        f"The whole network has {amount(whole['edges'], 'tie')} and "
        f"{amount(whole['clusters'], 'cluster')}, with a modularity of {whole['modularity']:z.2f}.",
    ]
    card.download = links.graph_file(reply)
    return card


def clusters(reply: Reply, links: Links) -> list[Card]:
    def described(row: Row) -> Cluster:
        traits = {
            "Led by": [member_name(x, row["platform"], links) for x in row["leaders"]],
            "Tags": [tag_name(x, links) for x in row["tags"]],
            "Words": [Name(x, links.posts(has_word=x)) for x in row["words"]],
            "Sites": [domain_name(x, links) for x in row["domains"]],
        }
        accounts = Name(amount(row["size"], "account"), _cluster(reply, links, row["cluster"]))
        return Cluster(row["cluster"], accounts, {x: y for x, y in traits.items() if y})

    extent = extent_of("Clusters", links, len(reply.rows), total_of(reply))
    notes = [
        "Each has its five leaders, and up to five tags, words and sites that set it apart.",
        CHANCE,
    ]
    card = Clusters("Clusters", "whole", notes, links.download(reply), extent=extent)
    card.items = [described(reply.rows[at]) for at in extent.rows]
    card.empty = PAST_THE_END
    return [card] if reply.rows else []


def ranking(reply: Reply, links: Links) -> list[Table]:
    def cells(row: Row) -> list[Cell]:
        cluster = Name(f"{row['cluster']:,}", _cluster(reply, links, row["cluster"]))
        degrees = Count(row["in_degree"]), Count(row["out_degree"])
        return [_account(row, links), Share(row["pagerank"], 2), *degrees, cluster]

    columns = "Account", "PageRank", "Received", "Made", "Cluster"
    card = table(
        "Leading accounts", reply, links, columns, cells, RANKED, width="whole", look="contrast"
    )
    card.notes = [
        *card.notes,
        "PageRank is an account’s share of all attention, where attention from a leader counts for "
        "more. Received and made count each repost, reply or other tie.",
    ]
    return [card] if len(reply.table) else []
