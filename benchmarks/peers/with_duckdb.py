"""DuckDB, on raw files or on a store's Parquet."""

import duckdb

from benchmarks.peers.job import (
    CELL_TAGS,
    CORES,
    POSTED,
    RELATED_TAGS,
    SUBREDDITS,
    TOP,
    Digits,
    Job,
    Schema,
    asked,
)

TYPES = {int: "bigint", Digits: "bigint", float: "double", str: "varchar", bool: "boolean"}


def type_of(schema: Schema) -> str:
    if isinstance(schema, dict):
        return "struct(" + ", ".join(f'"{x}" {type_of(y)}' for x, y in schema.items()) + ")"
    return f"{type_of(schema[0])}[]" if isinstance(schema, list) else TYPES[schema]


def records(job: Job, schema: dict[str, Schema]) -> str:
    if job.shape == "rows":  # one huge object to the JSON reader, but its lines parse in parallel
        bare = "if(suffix(line, ','), decode(encode(line)[:-2]), line)"  # rtrim is far slower
        line = f"if(line ^@ '{{', {bare}, null)"
        return f"""(
            select unnest(json_transform({line}, '{structure_of(schema)}')) from read_csv(
                '{job.glob}', columns = {{line: 'varchar'}}, delim = '\x01', quote = '',
                escape = '', auto_detect = false, header = false, skip = 1))"""
    layout = "array" if job.is_array else "newline_delimited"
    source = f"'{job.glob}', format = '{layout}', ignore_errors = {job.shape == 'damaged'}"
    if job.shape == "pages":  # several times as fast as `read_json` with a list of structs
        return f"""(
            select unnest(json_transform(json, '{structure_of(schema)}').data, recursive := true)
            from read_json_objects({source}))"""
    columns = {key: type_of(kind) for key, kind in schema.items()}
    return f"read_json({source}, columns = {columns})"


def structure_of(schema: Schema) -> str:
    if isinstance(schema, dict):
        return "{" + ", ".join(f'"{x}": {structure_of(y)}' for x, y in schema.items()) + "}"
    return f"[{structure_of(schema[0])}]" if isinstance(schema, list) else f'"{TYPES[schema]}"'


def posts(job: Job) -> str:
    columns = ", ".join(f"coalesce({', '.join(y)}) as {x}" for x, (_, y) in job.fields.items())
    wanted = f"collection in {POSTED}" if job.shape == "jetstream" else "id not null"
    return f"(from (select {columns} from {records(job, job.schema)}) where {wanted})"


def leaders(posts: str) -> str:
    return f"""
        with counts as materialized (
            select author as author_id, count(*) as posts from {posts} group by all)
        from counts where posts >= (
            select min(posts) from (from counts order by posts desc limit {TOP}))
        order by posts desc, author_id"""


def counting(job: Job) -> str:
    if job.shape == "store":  # each post is there once, with its tags folded and its time parsed
        source = f"""(select *, author_id as author, [lon, lat] as point
            from '{job.path}/posts/*.parquet')"""
        once, tags, day, date = "", "tags", "make_timestamp(epoch_us(created_at))::date", "day"
    else:
        source, once, tags = posts(job), "distinct", "[lower(tag.text) for tag in tags]"
        day, date = "created_at[5:11] || created_at[-4:]", "strptime(day, '%b %d %Y')::date"
    if job.question == "authors":
        return leaders(f"(select {once} * from {source})")
    if job.question == "communities":
        return f"""
            select community, count(*) as posts, count(distinct author) as authors
            from (select distinct * from {posts(job)})
            group by all order by posts desc, community limit {TOP}"""
    if job.question == "timeline":
        return f"""
            select {date} as period, posts from (
                select day, count(*) as posts from (select {once} id, {day} as day from {source})
                group by all)
            order by period"""
    if job.question == "tags":
        return f"""
            select tag, count(*) as posts
            from (select {once} id, unnest({tags}) as tag from {source})
            group by all order by posts desc, tag limit {TOP}"""
    # The empty tag, which every post is given, counts a cell's posts.
    return f"""
        select cell, tag, count(*) as posts from (
            select {once} id, {job.case_of_cells("lon", "lat")} as cell,
                unnest(list_append({tags}, '')) as tag
            from (select id, tags, point[1] as lon, point[2] as lat from {source}))
        where cell not null group by cell, tag
        qualify row_number() over (partition by cell order by posts desc, tag) <= {CELL_TAGS + 1}"""


def related(job: Job) -> str:
    """Tags become integers in their own order, and each pair is counted one way round only."""
    return f"""
        with marks as (
            select row_number() over () as item, tags from (
                select distinct on ("user", time, href) tags from read_json(
                    '{job.path}', format = 'array',
                    columns = {{"user": 'varchar', time: 'varchar', href: 'varchar',
                        tags: 'varchar'}}))),
        tagged as materialized (
            select item::int as item, unnest(list_distinct(string_split(lower(tags), ' '))) as tag
            from marks),
        names as materialized (
            select tag, (row_number() over (order by tag))::int as code
            from (select distinct tag from tagged where tag != '')),
        coded as materialized (select item, code from tagged join names using (tag)),
        pairs as (
            select a.code as one, b.code as other, count(*) as count
            from coded a join coded b on a.item = b.item and a.code < b.code group by all),
        best as (
            select code, unnest(min(key, {RELATED_TAGS})) as key from (
                select unnest([one, other]) as code,
                    unnest([other, one]) - count * {1 << 32} as key from pairs)
            group by code)
        select a.tag, b.tag as related, -(key >> 32) as count
        from best join names a using (code) join names b on b.code = key & {(1 << 32) - 1}
        order by a.code, key"""


def cut(job: Job) -> str:
    if job.shape == "parquet":
        return f"select id[4:] as id, author_handle as author, likes as score from '{job.path}'"
    schema = {"id": str, "author": str, "score": int, "subreddit": str}
    return f"from {records(job, schema)} where subreddit in {SUBREDDITS}"


def most_reposted(job: Job) -> str:
    schema = {"id": int, "user": {"screen_name": str}, "retweet_count": int}
    return f"""
        select id, "user".screen_name as author_handle, retweet_count as reposts
        from {records(job, schema)} order by reposts desc, id limit {TOP}"""


def connect(pushes_filters: bool = False) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"threads": CORES, "preserve_insertion_order": False})
    database.execute("set enable_progress_bar = false")
    if not pushes_filters:  # a pushed filter parses JSON again for each mention of a column
        database.execute("set disabled_optimizers = 'filter_pushdown'")
    return database


def print_csv(query: str, database: duckdb.DuckDBPyConnection | None = None) -> None:
    database = database or connect()
    database.execute(f"copy ({query}) to '/dev/stdout' (format csv, use_tmp_file false)")


if __name__ == "__main__":
    job = asked()
    queries = {"related": related, "cut": cut, "posts": most_reposted}
    print_csv(queries.get(job.question, counting)(job))
