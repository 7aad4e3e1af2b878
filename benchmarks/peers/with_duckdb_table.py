"""DuckDB on a table of tweets, as CSV or Parquet. `copy` writes the one as the other."""

from benchmarks.peers.job import COPY, TABLE_COLUMNS, TOP, TWARC_TYPES, Job, asked
from benchmarks.peers.with_duckdb import TYPES, connect, leaders, print_csv

# What a store and the plain copy both hold unchanged: its name in a store, and in the table.
COMPARED = {
    "id": "tweet_id",
    "author_id": "author_id",
    "author_handle": "username",
    "likes": "like_count",
    "reposts": "retweet_count",
}


def csv(job: Job, types: dict[str, type]) -> str:
    columns = {name: TYPES.get(kind, "timestamp") for name, kind in types.items()}
    return f"""read_csv('{job.path}', columns = {columns}, header = true, auto_detect = false,
        delim = ',', quote = '"', escape = '"')"""


def rows(job: Job) -> str:
    if job.shape == "parquet":
        return f"read_parquet('{job.path}')"
    if job.shape == "twarc":
        tags = """replace("entities.hashtags"[4:-3], '", "#', ',') as hashtags"""
        return (
            f"(select id as tweet_id, author_id, created_at, {tags} from {csv(job, TWARC_TYPES)})"
        )
    return csv(job, TABLE_COLUMNS)


def query(job: Job) -> str:
    if job.question == "authors":
        return leaders(f"(select distinct tweet_id, author_id as author from {rows(job)})")
    if job.question == "timeline":
        return f"""
            select period, count(*) as posts
            from (select distinct tweet_id, created_at::date as period from {rows(job)})
            group by all order by period"""
    # The lists of twarc-csv are JSON, with escapes. Decoding each distinct tag is enough.
    decoded = """('"' || spelled || '"') ->> '$'""" if job.shape == "twarc" else "spelled"
    return f"""
        select {decoded} as tag, count(*) as posts from (
            select distinct tweet_id, unnest(string_split(lower(hashtags), ',')) as spelled
            from {rows(job)} where hashtags != '')
        group by spelled order by posts desc, tag limit {TOP}"""


def checksum(job: Job) -> str:
    names = COMPARED if job.shape == "store" else COMPARED.values()
    cells = ", ".join(f"{name}::varchar" for name in names)
    return f"""select count(*) as posts, sum(hash({cells}, epoch_us(created_at))) as checksum
        from read_parquet('{job.path}')"""


if __name__ == "__main__":
    job, database = asked(), connect(pushes_filters=True)
    if job.question == "copy":
        database.execute(f"copy (from {rows(job)}) to '{COPY}' (compression snappy)")
    else:
        print_csv(checksum(job) if job.question == "checksum" else query(job), database)
