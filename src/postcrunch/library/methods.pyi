"""Generated from the declared options by `make reference`."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Any, Literal, TypedDict, Unpack

import pyarrow as pa

class FilterKeywords(TypedDict, total=False):
    since: str | date | None
    until: str | date | None
    month: str | None
    tz: str
    query: str | None
    query_file: str | PathLike[str] | None
    lang: str | Sequence[str]
    author: str | Sequence[str]
    community: str | Sequence[str]
    platform: str | Sequence[str]
    with_tag: str | Sequence[str]
    domain: str | Sequence[str]
    match: str | Sequence[str]
    no_reposts: bool

class Keywords(FilterKeywords, total=False):
    keep_deleted: bool
    tag_rule: Literal["entities", "text", "spaced"]
    score_text: bool
    column: Mapping[str, str] | None
    columns: str | None
    layout: str | PathLike[str] | None
    keep: str | Sequence[str]
    date_format: str | None
    encoding: str | None
    account: str | int | None
    relation: Literal["followers", "following"] | None
    strict: bool
    workers: int | None
    memory: int | str | None
    temp_dir: str | PathLike[str] | None
    chunk_size: int | str | None
    scheduler: Any | None
    profile: str | PathLike[str] | None
    time_limit_seconds: float | None
    progress: Callable[[int, int | None], None] | None
    pseudonymise: bool
    key_file: str | PathLike[str] | None
    include_private: bool

class ReportKeywords(Keywords, total=False):
    group: Mapping[str, str] | None
    group_by: str | None
    top: int | None
    gazetteer: str | PathLike[str] | None
    level: Literal["city", "country"]
    grid: str | PathLike[str] | None
    cell_size: float | None
    id_property: str
    border: Literal["left-up", "left-down"]
    locate: Literal["point", "place"]
    by: Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"] | None
    fields: str | Sequence[str]
    sample: int | None
    seed: int
    kind: Literal["follows", "likes", "mentions", "quotes", "replies", "reposts"] | None
    handle: str | Sequence[str]
    clusters: bool
    window_seconds: int
    min_count: int | None
    ngram: int
    against: str | None
    keep_stop_words: bool
    fill: bool
    all_regions: bool
    centres: bool
    tag: str | None
    per: Literal["post", "link"]
    score: Literal["count", "jaccard", "npmi"]
    ignore: str | Sequence[str]

class AnyKeywords(Keywords, total=False):
    group: Mapping[str, str] | None
    group_by: str | None
    top: int | None
    page: int | None
    page_size: int
    gazetteer: str | PathLike[str] | None
    level: Literal["city", "country"]
    grid: str | PathLike[str] | None
    cell_size: float | None
    id_property: str
    border: Literal["left-up", "left-down"]
    locate: Literal["point", "place"]
    has_tag: str | Sequence[str] | None
    has_lang: str | None
    has_word: str | None
    poster: str | None
    link: str | None
    period: str | None
    by: (
        Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"]
        | Literal["repost", "text", "similar", "link", "reply"]
        | None
    )
    region: str | Sequence[str]
    has_place: str | None
    place_country: str | None
    place_type: str | None
    cell: str | None
    id: str | Sequence[str]
    repost_of: str | None
    original_text: str | None
    original_by: str | Sequence[str]
    quote_of: str | None
    contacts_of: str | None
    direction: Literal["out", "in"]
    contact: str | None
    way: Literal["mentions", "replies", "reposts", "quotes"] | None
    asked: str | None
    answered: bool
    sort: (
        Literal["time", "likes", "reposts"]
        | Literal["posts", "happiest", "saddest"]
        | Literal["time", "posts", "happiest", "saddest"]
    )
    fields: str | Sequence[str]
    sample: int | None
    seed: int
    raw: bool
    kind: (
        Literal["follows", "likes", "mentions", "quotes", "replies", "reposts"]
        | str
        | Sequence[str]
        | None
    )
    handle: str | Sequence[str]
    clusters: bool
    cluster: int | None
    show: str | None
    window_seconds: int
    min_count: int
    similarity: float
    min_words: int
    pair: str | Sequence[str]
    ngram: int
    against: str | None
    keep_stop_words: bool
    fill: bool
    all_regions: bool
    centres: bool
    explain: str | None
    tag: str | None
    at_domain: str | None
    per: Literal["post", "link"]
    score: Literal["count", "jaccard", "npmi"]
    most: Literal["negative", "positive"] | None
    check: str | None
    label: Mapping[str, str] | None
    all: bool
    ignore: str | Sequence[str]
    topic: str | None
    hashtag: str | None
    word: str | None
    person: str | None
    role: Literal["by", "with"] | None
    day: str | None
    tone: Literal["negative", "neutral", "positive"] | None
    list_posts: bool
    text: str

def docstring_of(name: str) -> str: ...

class Methods:
    def summary(self, **options: Unpack[Keywords]) -> pa.Table:
        """Count the posts and authors, and account for every record.

        Read = posts + duplicates + filtered + other + rejected.

        >>> tweets.summary().select(["read", "posts", "authors"]).to_pylist()
        [{'read': 1000, 'posts': 1000, 'authors': 600}]
        """
    def count(
        self,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        top: int = 10,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Count the posts and authors, in all or in groups side by side.

        A share is of the posts that pass the filters. A post may be in several groups, or in none.

        >>> tweets.count(group={"hot": "coffee", "replies": "is:reply"}).to_pylist()[1]
        {'group': 'replies', 'posts': 153, 'authors': 118, 'share': 0.153}

        Args:
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            top: How many groups of --group-by; 0 for all. Default: 10.
        """
    def fields(self, **options: Unpack[Keywords]) -> pa.Table:
        """Count the posts of each platform that have a time, a text, a place and so on.

        A share is of the platform's posts. `parent` is a reply's, and `original` a repost's.

        >>> tweets.fields().to_pylist()[0]
        {'platform': 'twitter', 'field': 'time', 'posts': 1000, 'share': 1.0}
        """
    def posts(
        self,
        sort: Literal["time", "likes", "reposts"] = "time",
        top: int = 0,
        *,
        page: int | None = None,
        page_size: int = 50,
        gazetteer: str | PathLike[str] | None = None,
        level: Literal["city", "country"] = "city",
        grid: str | PathLike[str] | None = None,
        cell_size: float | None = None,
        id_property: str = "id",
        border: Literal["left-up", "left-down"] = "left-up",
        locate: Literal["point", "place"] = "point",
        has_tag: str | Sequence[str] = (),
        has_lang: str | None = None,
        has_word: str | None = None,
        poster: str | None = None,
        link: str | None = None,
        period: str | None = None,
        by: Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"] = "day",
        region: str | Sequence[str] = (),
        has_place: str | None = None,
        place_country: str | None = None,
        place_type: str | None = None,
        cell: str | None = None,
        id: str | Sequence[str] = (),
        repost_of: str | None = None,
        original_text: str | None = None,
        original_by: str | Sequence[str] = (),
        quote_of: str | None = None,
        contacts_of: str | None = None,
        direction: Literal["out", "in"] = "out",
        contact: str | None = None,
        way: Literal["mentions", "replies", "reposts", "quotes"] | None = None,
        asked: str | None = None,
        answered: bool = False,
        fields: str | Sequence[str] = (),
        sample: int | None = None,
        seed: int = 0,
        raw: bool = False,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """List the posts, each once.

        All of them, a sample, or those behind a count of another analysis.

        Sorted by a count, a post and its reposts take one place, and the other copies come last.

        >>> tweets.posts(sort="likes", top=1, fields="author_handle,likes").to_pylist()
        [{'author_handle': 'user_15', 'likes': 297}]

        Args:
            top: How many; 0 for all. Default: 0.
            page: Only this page of the posts, from 1.
            page_size: Posts on a page. Default: 50.
            gazetteer: sal.json, or a CSV of name, region and qualifier.
            level: With no gazetteer. Default: city.
            grid: GeoJSON polygons.
            cell_size: Squares, instead of a file.
            id_property: The property that names a cell. Default: id.
            border: Which cell takes a border point. Default: left-up.
            locate: With place, a place box inside one cell counts too. Default: point.
            has_tag: Posts with this tag. They have all that are given. Repeatable.
            has_lang: Posts in this language, spelled as languages lists it.
            has_word: Posts with this word or phrase, as words counts it.
            poster: Posts by this row of authors: @HANDLE if it has no id.
            link: Posts with this link, as links lists it.
            period: Posts in the timeline's period that starts here.
            by: The length of a period. Default: day.
            region: Posts that places counts in this region. Repeatable.
            has_place: Posts from a place of this name, as places --explain lists it.
            place_country: That place's country, if it has one.
            place_type: That place's type, if it has one.
            cell: Posts in this cell of the grid.
            id: The post with this id, or PLATFORM:ID. Repeatable.
            repost_of: Reposts of this post, as reposted counts them.
            original_text: Reposts of this text, if its original has no id.
            original_by: That original's author_handle and author_id. Repeatable.
            quote_of: The posts that quote this one.
            contacts_of: Posts that contacts counts for this account.
            direction: Whom it talks to, or hears from. Default: out.
            contact: Only those with this other account.
            way: Only those of this kind.
            asked: Posts addressed to this account, as responses counts them.
            answered: Only those of them that it answered.
            sort: The order. Default: time.
            fields: Only these columns, yours too, in this order. Repeatable.
            sample: So many posts, chosen by a hash of their ids.
            seed: Another gives another sample. Default: 0.
            raw: The JSON records themselves, one on a line, in input order unless sorted by a count.
        """
    def accounts(self, top: int = 0, **options: Unpack[Keywords]) -> pa.Table:
        """List the accounts, as last seen.

        With a filter, only the authors of the posts that it chooses.

        >>> tweets.accounts(top=1).select(["platform", "handle"]).to_pylist()
        [{'platform': 'twitter', 'handle': 'example_rail'}]

        Args:
            top: How many; 0 for all. Default: 0.
        """
    def edges(
        self,
        kind: Literal["follows", "likes", "mentions", "quotes", "replies", "reposts"] | None = None,
        top: int = 0,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Count who follows, likes, mentions, quotes, replies to and reposts whom.

        With a filter, only the edges from the authors of the posts that it chooses.

        >>> tweets.edges(kind="mentions", top=1)["count"].to_pylist()
        [9]

        Args:
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            top: How many; 0 for all. Default: 0.
            kind: Only this kind. Default: all.
        """
    def contacts(
        self,
        handle: str | Sequence[str] = (),
        direction: Literal["out", "in"] = "out",
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank whom an account mentions, answers, reposts and quotes, or who does so to it.

        The columns count posts. One that both answers and mentions an account is once in `posts`.

        Filters and groups choose these posts, and not the ones that they answer, repost or quote.

        >>> tweets.contacts("example_air", "in", top=1).column_names
        ['platform', 'id', 'handle', 'posts', 'mentions', 'replies', 'reposts', 'quotes']

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            handle: The account, by a handle or id. Repeatable.
            direction: Whom it turns to, or who turns to it. Default: out.
        """
    def network(
        self,
        kind: str | Sequence[str] = (),
        top: int | None = None,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        clusters: bool = False,
        cluster: int | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the accounts by PageRank, and find and describe their clusters.

        An edge weighs its count, and those from an account to itself are left out.

        >>> tweets.network(top=1).select(["handle", "in_degree"]).to_pylist()
        [{'handle': 'example_air', 'in_degree': 260}]

        Args:
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            top: How many; 0 for all. Default: 10, or all in a graph file.
            kind: Only edges of this kind: follows, likes, mentions, quotes, replies, reposts. Repeatable.
            clusters: List the clusters, with their leading accounts, tags, words and domains.
            cluster: Only the accounts of this cluster.
        """
    def authors(
        self,
        top: int = 10,
        sort: Literal["posts", "happiest", "saddest"] = "posts",
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the authors.

        Ties share the best rank, and every rank up to the top is kept.

        >>> tweets.authors(top=1).select(["rank", "handle", "posts"]).to_pylist()
        [{'rank': 1, 'handle': 'example_air', 'posts': 37}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            sort: What to rank by. Default: posts.
        """
    def communities(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the subreddits, channels, groups and pages.

        Names that differ only in case are one community. Posts in none are left out.

        >>> tweets.communities().column_names
        ['platform', 'community', 'posts', 'authors']

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
        """
    def tags(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the tags.

        A tag counts once for each post, whatever its case.

        >>> tweets.tags(top=1).to_pylist()
        [{'tag': 'hpc', 'posts': 70}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
        """
    def languages(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the languages.

        Each language of a post counts.

        >>> tweets.languages(top=1).to_pylist()
        [{'lang': 'en', 'posts': 867}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
        """
    def mentions(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the most mentioned handles.

        These are the ones to ask trends about.

        >>> tweets.mentions(top=1).to_pylist()
        [{'handle': 'example_air', 'posts': 307}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
        """
    def reposted(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the posts by how often they were reposted in the input.

        Filters and groups choose the reposts. Their originals need not be in the input.

        >>> tweets.reposted(top=1).column_names
        ['platform', 'id', 'author_id', 'author_handle', 'text', 'reposts']

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
        """
    def threads(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        show: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the conversations, or show one as a tree.

        A parent that was not collected, or does not count, is `missing`, but joins its replies.

        >>> tweets.threads(top=1).column_names
        ['platform', 'root_id', 'posts', 'authors', 'depth', 'first', 'last', 'missing']

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            show: List the whole thread that has this post, as a tree.
        """
    def responses(
        self,
        handle: str | Sequence[str] = (),
        by: Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"]
        | None = None,
        *,
        top: int = 0,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Count the posts addressed to an account that it answered, and how fast.

        Another's post is addressed to it by a mention or a reply, and is answered by a direct reply.

        Filters and groups choose the posts that asked. An answer counts whatever they say of it.

        >>> tweets.responses("example_air").select(["handle", "asked"]).to_pylist()
        [{'handle': 'example_air', 'asked': 252}]

        Args:
            top: How many; 0 for all. Default: 0.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            handle: A handle or id, or several as A,B that answer as one. Repeatable.
            by: A row for each period in which posts asked.
        """
    def coordination(
        self,
        by: Literal["repost", "text", "similar", "link", "reply"] = "repost",
        *,
        top: int = 0,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        window_seconds: int = 60,
        min_count: int = 2,
        similarity: float = 0.8,
        min_words: int = 1,
        clusters: bool = False,
        pair: str | Sequence[str] = (),
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Find the accounts that keep doing the same thing at the same time.

        A count is how many of the source's posts the target matched. It is no proof of intent.

        >>> tweets.coordination("link", window_seconds=86400, top=1).column_names[:4]
        ['platform', 'source_id', 'target_id', 'count']

        Args:
            top: How many; 0 for all. Default: 0.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            by: What is the same: the original, text, most words, a link or the parent. Default: repost.
            window_seconds: Two posts are at most so far apart. Default: 60.
            min_count: The least count of a pair. Default: 2.
            similarity: For similar: the least share of two posts' words that both have. Default: 0.8.
            min_words: For similar: the fewest distinct words of a post. Default: 1.
            clusters: List the clusters that the pairs form.
            pair: List the source's posts that the target matched. Repeatable.
        """
    def domains(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the sites that posts link to.

        A domain is what can be registered, as bbc.co.uk for news.bbc.co.uk. It counts once a post.

        >>> tweets.domains(top=1).select(["domain"]).to_pylist()
        [{'domain': 'example.org'}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
        """
    def words(
        self,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        ngram: int = 1,
        against: str | None = None,
        keep_stop_words: bool = False,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the words and phrases, or those that set some posts apart from others.

        A word counts once for each post. Links, mentions, numbers and stop words are left out.

        >>> tweets.words(top=1, ngram=2).to_pylist()
        [{'word': '5 minutes', 'posts': 183}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            ngram: Count phrases of so many words. Default: 1.
            against: Rank by what sets the posts apart from those of this query, which --query does not limit.
            keep_stop_words: Count stop words and numbers too.
        """
    def timeline(
        self,
        by: Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"] = "day",
        sort: Literal["time", "posts", "happiest", "saddest"] = "time",
        top: int | None = None,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        fill: bool = False,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Count the posts in each period, from a minute to a year.

        Periods follow the clock of the time zone. Without --fill, those with no posts have no row.

        >>> tweets.timeline(by="month").select(["period", "posts"]).to_pylist()[0]
        {'period': '2021-01-01', 'posts': 370}

        Args:
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            by: The length of a period. Default: day.
            sort: The order. Default: time.
            top: How many; 0 for all. Default: all by time, else 10.
            fill: Give the empty periods between the first post and the last a row too.
        """
    def spikes(
        self,
        by: Literal["minute", "5min", "15min", "hour", "day", "week", "month", "year"] = "hour",
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Find the bursts of posts, with the words and the post behind each.

        A burst is one row, for its highest period. The most posts above the expected come first.

        >>> tweets.spikes(by="day").column_names
        ['period', 'posts', 'expected', 'words', 'top_post_id', 'first_period', 'last_period']

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            by: The length of a period. Default: hour.
        """
    def places(
        self,
        gazetteer: str | PathLike[str] | None = None,
        all_regions: bool = False,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        level: Literal["city", "country"] = "city",
        top: int | None = None,
        centres: bool = False,
        explain: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Count the posts in each region, city or country.

        The regions are a gazetteer's, or else the world's cities or countries.

        >>> tweets.places(level="country", top=1).select(["name", "posts"]).to_pylist()
        [{'name': 'Australia', 'posts': 599}]

        Args:
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            gazetteer: sal.json, or a CSV of name, region and qualifier.
            level: With no gazetteer. Default: city.
            top: How many; 0 for all. Default: all with a gazetteer, else 10.
            all_regions: Show rural regions too.
            centres: Add lon and lat: where most of a row's posts are.
            explain: List the posts' places of this name, and how each was resolved.
        """
    def travellers(
        self,
        gazetteer: str | PathLike[str] | None = None,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        level: Literal["city", "country"] = "city",
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the authors by how many regions they posted from.

        Rural regions do not count.

        >>> tweets.travellers(top=1).select(["handle", "regions"]).to_pylist()
        [{'handle': 'example_air', 'regions': 4}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            gazetteer: sal.json, or a CSV of name, region and qualifier.
            level: With no gazetteer. Default: city.
        """
    def grid(
        self,
        grid: str | PathLike[str] | None = None,
        top: int = 5,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        cell_size: float | None = None,
        id_property: str = "id",
        border: Literal["left-up", "left-down"] = "left-up",
        locate: Literal["point", "place"] = "point",
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Count the posts, tags and languages in each cell of a grid.

        Give either polygons or the size of a square.

        >>> tweets.grid(cell_size=10).select(["cell", "posts"]).to_pylist()[0]
        {'cell': '40S 140E', 'posts': 118}

        Args:
            top: How many tags for each cell; 0 for all. Default: 5.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            grid: GeoJSON polygons.
            cell_size: Squares, instead of a file.
            id_property: The property that names a cell. Default: id.
            border: Which cell takes a border point. Default: left-up.
            locate: With place, a place box inside one cell counts too. Default: point.
        """
    def links(
        self,
        tag: str | None = None,
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        has_tag: str | None = None,
        at_domain: str | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """Rank the links, each with its title and the tags that people gave it.

        Two spellings of a link are one if browsers read them alike, tracking parameters aside.

        >>> tweets.links(top=1).select(["url", "posts"]).to_pylist()
        [{'url': 'https://example.org/4/1', 'posts': 24}]

        Args:
            top: How many; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            tag: Only for this tag.
            has_tag: Count only the posts with this tag.
            at_domain: Only the links to this site.
        """
    def related(
        self,
        tag: str | None = None,
        per: Literal["post", "link"] = "post",
        top: int = 10,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        score: Literal["count", "jaccard", "npmi"] = "count",
        min_count: int = 1,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """List, for every tag or for one, the tags that go with it.

        The work grows with the square of the tags on one item.

        >>> tweets.related(tag="coffee", top=1).to_pylist()
        [{'tag': 'coffee', 'related': 'café', 'count': 26}]

        Args:
            top: How many for each tag; 0 for all. Default: 10.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            tag: Only for this tag.
            per: What holds both tags. Default: post.
            score: What to rank by. Default: count.
            min_count: Leave out rarer pairs. Default: 1.
        """
    def topics(self, *, top: int = 0, **options: Unpack[Keywords]) -> pa.Table:
        """List each English post's topics, and the words that describe them.

        A post that is known to be in another language has none.

        >>> tweets.topics(top=1, lang="en")["topics"].to_pylist()
        [[{'topic': 'customer service', 'words': ['awesome']}]]

        Args:
            top: How many; 0 for all. Default: 0.
        """
    def sentiment(
        self,
        *,
        top: int = 0,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        most: Literal["negative", "positive"] | None = None,
        check: str | None = None,
        label: Mapping[str, str] | None = None,
        **options: Unpack[Keywords],
    ) -> pa.Table:
        """List each English post's tone, or compare the tones with your own labels.

        A post in another language than English has none. The score runs from -1 to 1.

        >>> tweets.sentiment(top=1, lang="en")["tone"].to_pylist()
        ['positive']

        Args:
            top: How many; 0 for all. Default: 0.
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            most: List the posts of this tone but reposts, the strongest first.
            check: Compare with the labels in this column of yours.
            label: What your labels mean, as in negative=1,2. Repeatable.
        """
    def trends(
        self,
        handle: str | Sequence[str] = (),
        month: str | None = None,
        *,
        group: Mapping[str, str] | None = None,
        group_by: str | None = None,
        page: int | None = None,
        page_size: int = 50,
        all: bool = False,
        ignore: str | Sequence[str] = (),
        top: int = 15,
        topic: str | None = None,
        hashtag: str | None = None,
        word: str | None = None,
        person: str | None = None,
        role: Literal["by", "with"] | None = None,
        day: str | None = None,
        tone: Literal["negative", "neutral", "positive"] | None = None,
        list_posts: bool = False,
        since: str | date | None = None,
        until: str | date | None = None,
        tz: str = "UTC",
        query: str | None = None,
        query_file: str | PathLike[str] | None = None,
        lang: str | Sequence[str] = (),
        author: str | Sequence[str] = (),
        community: str | Sequence[str] = (),
        platform: str | Sequence[str] = (),
        with_tag: str | Sequence[str] = (),
        domain: str | Sequence[str] = (),
        match: str | Sequence[str] = (),
        no_reposts: bool = False,
        keep_deleted: bool = False,
        tag_rule: Literal["entities", "text", "spaced"] = "entities",
        score_text: bool = False,
        column: Mapping[str, str] | None = None,
        columns: str | None = None,
        layout: str | PathLike[str] | None = None,
        keep: str | Sequence[str] = (),
        date_format: str | None = None,
        encoding: str | None = None,
        account: str | int | None = None,
        relation: Literal["followers", "following"] | None = None,
        strict: bool = False,
        workers: int | None = None,
        memory: int | str | None = None,
        temp_dir: str | PathLike[str] | None = None,
        chunk_size: int | str | None = None,
        scheduler: Any | None = None,
        profile: str | PathLike[str] | None = None,
        time_limit_seconds: float | None = None,
        progress: Callable[[int, int | None], None] | None = None,
        pseudonymise: bool = False,
        key_file: str | PathLike[str] | None = None,
        include_private: bool = True,
    ) -> pa.Table:
        """Report what people say to a brand or on a subject, and in what tone.

        Give --handle, or --query for any other subject. Groups stand side by side. On a store that
        was ingested with topics, a handle's report comes at once.

        >>> tweets.trends("example_air", "2021-01")["posts"].to_pylist()
        [116]

        Args:
            group: Answer for the posts of this query apart. Repeatable.
            group_by: Answer for each value of this column apart.
            page: Only this page of the posts, from 1.
            page_size: Posts on a page. Default: 50.
            handle: The handle or id whose trends to report. Repeatable.
            all: Every handle's report. The command writes trends.jsonl in --out.
            ignore: Another name of the subject, which is then no topic. Repeatable.
            top: How many in each list; 0 for all. Default: 15.
            topic: List the posts with this topic.
            hashtag: List the posts with this hashtag.
            word: List the posts with this cloud word.
            person: List the posts by, or else also mentioning, this person.
            role: Which of the two, for a person in both lists.
            day: List the posts of this day.
            tone: List the posts of this tone.
            list_posts: List all the posts of the report.
        """
    def sql(self, text: str, **options: Unpack[Keywords]) -> pa.Table:
        """Run a DuckDB SELECT over posts, accounts, edges and rejected.

        Of the posts in raw files it reads only the columns that the query uses.

        >>> tweets.sql("select count(*) as replies from posts where kind = 'reply'").to_pylist()
        [{'replies': 153}]

        Args:
            text: One SELECT statement.
        """
