"""What sets each cluster of accounts apart: the tags, words and domains of its members' posts."""

from postcrunch.analyses import nodes, word_counts, wording
from postcrunch.analyses.base import POSTS, of_posts
from postcrunch.engine.linked_domains import linked_domains
from postcrunch.engine.tables import Tables

NEEDS = of_posts("tags", "links", *word_counts.COLUMNS)
TRAITS = "tags", "words", "domains"


def with_traits(db: Tables, clusters: str, members: str) -> str:
    """`clusters` with their `posts`, and a list for each of the `TRAITS`, against all other posts.

    Both have a `cluster` above 0, and their rows on the first rank. Members are nodes.
    """
    known = db.materialized(f"""
        select platform, id as author, cluster as set
        from {db.broadcast(f"select platform, id, cluster from {members}")}""")
    posts = f"""(
        select * replace (coalesce(set, 0) as set)
        from {nodes.with_nodes(db, "posts", author=nodes.AUTHOR)}
        left join {known} using (platform, author))"""
    counts = db.aggregate(posts, "set", size=POSTS)
    sizes = db.materialized(f"from {db.broadcast(f'from {counts}')}")
    [(total,)] = db.rows(f"select coalesce(sum(size), 0) from {sizes}")
    shown = f"(from {sizes} where set > 0)"

    def counted(each: str, name: str) -> str:
        rows = f"(select set, {name} as word from {each})"
        return db.aggregate(rows, "set, word", together="word", posts=POSTS)

    tags = counted(f"(select set, unnest(tags) as tag from {posts})", "tag")
    domains = counted(linked_domains(db, posts, "set"), "domain")
    lists = (
        wording.most_telling(db, tags, shown, total),
        wording.telling_words(db, posts, "set", shown, total),
        wording.most_telling(db, domains, shown, total),
    )
    each = list(zip(TRAITS, lists, strict=True))
    return f"""(
        select c.*, coalesce(s.size, 0) as posts,
            {", ".join(f"coalesce(of_{x}.words, []) as {x}" for x in TRAITS)}
        from {clusters} c left join {shown} s on s.set = cluster
        {" ".join(f"left join {found} of_{x} on of_{x}.set = cluster" for x, found in each)})"""
