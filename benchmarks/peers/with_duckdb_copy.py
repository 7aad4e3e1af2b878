"""DuckDB copying a store's columns to Parquet, and a checksum that compares the copy with a store.

The copy is one table, with each author's columns beside the post's. It drops no duplicate and syncs
nothing, so it does less than an ingest.
"""

from pathlib import Path

from benchmarks.peers.job import Digits, Job, asked
from benchmarks.peers.with_duckdb import connect, print_csv, records

V1_TIME = "'%a %b %d %H:%M:%S +0000 %Y'"
V1_USER = dict.fromkeys(
    ("screen_name", "name", "created_at", "description", "location", "url"), str
)
V1_USER |= dict.fromkeys(("id", "followers_count", "friends_count", "statuses_count"), int)
V1_BODY = {
    "text": str,
    "lang": str,
    "entities": {
        "hashtags": [{"text": str}],
        "user_mentions": [{"id_str": str, "screen_name": str}],
        "urls": [{"url": str, "expanded_url": str}],
    },
}
V1 = V1_BODY | {
    **dict.fromkeys(("id", "favorite_count", "retweet_count", "reply_count"), int),
    **dict.fromkeys(("in_reply_to_status_id_str", "in_reply_to_user_id_str"), str),
    **dict.fromkeys(("created_at", "source", "quoted_status_id_str"), str),
    "user": V1_USER | {"protected": bool},
    "retweeted_status": V1_BODY | {"id": int, "user": {"id": int}},
    "coordinates": {"coordinates": [float]},
    "place": dict.fromkeys(("full_name", "place_type", "country_code"), str)
    | {"bounding_box": {"coordinates": [[[float]]]}},
    "sentiment": float,
}
V2_BODY = {
    **dict.fromkeys(("author_id", "text", "lang"), str),
    "entities": {
        "hashtags": [{"tag": str}],
        "mentions": [{"id": str, "username": str}],
        "urls": [{"url": str, "expanded_url": str, "title": str}],
    },
}
V2 = {
    "_id": Digits,
    "data": V2_BODY
    | {
        **dict.fromkeys(("created_at", "source", "in_reply_to_user_id"), str),
        "referenced_tweets": [{"type": str, "id": str}],
        "public_metrics": dict.fromkeys(("like_count", "retweet_count", "reply_count"), int),
        "geo": {"coordinates": {"coordinates": [float]}},
        "sentiment": float,
    },
    "includes": {
        "users": [{"id": str, "username": str}],
        "tweets": [V2_BODY],
        "places": [
            dict.fromkeys(("full_name", "place_type", "country_code"), str)
            | {"geo": {"bbox": [float]}}
        ],
    },
}

# A repost has its original's entities.
MARKED_V1 = "coalesce(retweeted_status.entities, entities)"
FROM_V1 = f"""
    id::varchar as id, strptime(created_at, {V1_TIME}) as created_at,
    "user".id::varchar as author_id, "user".screen_name as author_handle,
    coalesce(retweeted_status.text, text) as text, [coalesce(retweeted_status.lang, lang)] as langs,
    [lower(x.text) for x in marked.hashtags] as tags,
    [{{id: x.id_str, handle: x.screen_name}} for x in marked.user_mentions] as mentions,
    [{{url: coalesce(x.expanded_url, x.url), title: null::varchar}} for x in marked.urls] as links,
    in_reply_to_status_id_str as reply_to_id, in_reply_to_user_id_str as reply_to_author_id,
    retweeted_status.id::varchar as repost_of_id,
    retweeted_status.user.id::varchar as repost_of_author_id, quoted_status_id_str as quote_of_id,
    coordinates.coordinates[1] as lon, coordinates.coordinates[2] as lat,
    place.full_name as place_name, place.place_type, place.country_code as place_country,
    place.bounding_box.coordinates[1][1] || place.bounding_box.coordinates[1][3] as place_box,
    sentiment, favorite_count as likes, retweet_count as reposts, reply_count as replies,
    regexp_replace(source, '<[^<>]*>', '', 'g') as client, not "user".protected as public,
    struct_update("user", created_at := strptime("user".created_at, {V1_TIME})) as account"""
REFERENCE = "[x.id for x in data.referenced_tweets if x.type = '{}'][1]"
MARKED_V2 = (
    f"if({REFERENCE.format('retweeted')} is null, data.entities, includes.tweets[1].entities)"
)
FROM_V2 = f"""
    _id::varchar as id, data.created_at::timestamp as created_at, data.author_id,
    includes.users[1].username as author_handle,
    {REFERENCE.format("replied_to")} as reply_to_id, {REFERENCE.format("quoted")} as quote_of_id,
    {REFERENCE.format("retweeted")} as repost_of_id, data.in_reply_to_user_id as reply_to_author_id,
    if(repost_of_id is null, null, includes.tweets[1].author_id) as repost_of_author_id,
    if(repost_of_author_id is null, data.text, includes.tweets[1].text) as text,
    [data.lang] as langs, [lower(x.tag) for x in marked.hashtags] as tags,
    [{{id: x.id, handle: x.username}} for x in marked.mentions] as mentions,
    [{{url: coalesce(x.expanded_url, x.url), title: x.title}} for x in marked.urls] as links,
    data.geo.coordinates.coordinates[1] as lon, data.geo.coordinates.coordinates[2] as lat,
    includes.places[1].full_name as place_name, includes.places[1].place_type as place_type,
    includes.places[1].country_code as place_country, includes.places[1].geo.bbox as place_box,
    data.sentiment, data.public_metrics.like_count as likes,
    data.public_metrics.retweet_count as reposts, data.public_metrics.reply_count as replies,
    data.source as client, true as public"""

# Lists are compared as sets, since the copy keeps a tag or link that a post repeats.
COMPARED = (
    *("id", "epoch_us(created_at)", "kind", "author_id", "author_handle", "text", "langs"),
    *("reply_to_id", "reply_to_author_id", "repost_of_id", "repost_of_author_id", "quote_of_id"),
    *("lon", "lat", "place_name", "place_type", "place_country", "place_box", "sentiment"),
    *("likes", "reposts", "replies", "client", "public"),
    *(f"list_sort(list_distinct(coalesce({x}, [])))" for x in ("tags", "mentions", "links")),
)


def copy(job: Job) -> None:
    forms = {"lines": (FROM_V1, MARKED_V1, V1), "pretty": (FROM_V2, MARKED_V2, V2)}
    columns, marked, schema = forms[job.shape]
    Path("store/posts").mkdir(parents=True)
    connect().execute(f"""
        copy (
            select 'twitter' as platform,
                case when repost_of_id not null then 'repost' when reply_to_id not null then 'reply'
                    when quote_of_id not null then 'quote' else 'post' end as kind,
                * replace (
                    text.replace('&lt;', '<').replace('&gt;', '>').replace('&amp;', '&') as text)
            from (select {columns} from (select *, {marked} as marked from {records(job, schema)})))
        to 'store/posts/copy.parquet' (compression snappy)""")


def checksum(store: str) -> None:
    sums = ", ".join(f"sum(hash(id, {x}))" for x in COMPARED)
    print_csv(f"""
        select unnest(range({len(COMPARED)})) as position, unnest(sums) as checksum
        from (select [{sums}] as sums from '{store}/posts/*.parquet')""")


if __name__ == "__main__":
    job = asked()
    if job.question == "checksum":
        checksum(job.path)
    else:
        copy(job)
