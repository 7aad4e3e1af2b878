"""One file for each question: its options, the columns that it needs, and its query."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from postcrunch.analyses.base import Analysis

# Each name is a command, a method and a route. Its class is in the module of the same name, which
# is imported only when it is used.
ANALYSES = {
    "summary": "Count the posts and authors, and account for every record.",
    "count": "Count the posts and authors, in all or in groups side by side.",
    "fields": "Count the posts of each platform that have a time, a text, a place and so on.",
    "posts": "List the posts, each once.",
    "accounts": "List the accounts, as last seen.",
    "edges": "Count who follows, likes, mentions, quotes, replies to and reposts whom.",
    "contacts": "Rank whom an account mentions, answers, reposts and quotes, or who does so to it.",
    "network": "Rank the accounts by PageRank, and find and describe their clusters.",
    "authors": "Rank the authors.",
    "communities": "Rank the subreddits, channels, groups and pages.",
    "tags": "Rank the tags.",
    "languages": "Rank the languages.",
    "mentions": "Rank the most mentioned handles.",
    "reposted": "Rank the posts by how often they were reposted in the input.",
    "threads": "Rank the conversations, or show one as a tree.",
    "responses": "Count the posts addressed to an account that it answered, and how fast.",
    "coordination": "Find the accounts that keep doing the same thing at the same time.",
    "domains": "Rank the sites that posts link to.",
    "words": "Rank the words and phrases, or those that set some posts apart from others.",
    "timeline": "Count the posts in each period, from a minute to a year.",
    "spikes": "Find the bursts of posts, with the words and the post behind each.",
    "places": "Count the posts in each region, city or country.",
    "travellers": "Rank the authors by how many regions they posted from.",
    "grid": "Count the posts, tags and languages in each cell of a grid.",
    "links": "Rank the links, each with its title and the tags that people gave it.",
    "related": "List, for every tag or for one, the tags that go with it.",
    "topics": "List each English post's topics, and the words that describe them.",
    "sentiment": "List each English post's tone, or compare the tones with your own labels.",
    "trends": "Report what people say to a brand or on a subject, and in what tone.",
    "sql": "Run a DuckDB SELECT over posts, accounts, edges and rejected.",
}


def analysis_class(name: str) -> "type[Analysis]":
    return getattr(importlib.import_module(f"{__name__}.{name}"), name.title())


def shareable() -> "list[type[Analysis]]":
    """The analyses that a report, the API and pseudonyms can serve."""
    return [kind for kind in map(analysis_class, ANALYSES) if kind.is_shareable]
