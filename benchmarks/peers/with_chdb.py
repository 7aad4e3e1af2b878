"""ClickHouse, in process."""

import sys

import chdb

from benchmarks.peers.job import CELL_TAGS, CORES, POSTED, TOP, Digits, Job, Schema, asked

TYPES = {int: "Int64", Digits: "Int64", float: "Float64", str: "String"}


def type_of(schema: Schema) -> str:
    if isinstance(schema, dict):
        return f"Tuple({members(schema)})"
    return f"Array({type_of(schema[0])})" if isinstance(schema, list) else TYPES[schema]


def members(schema: dict[str, Schema]) -> str:
    return ", ".join(f"`{key}` {type_of(kind)}" for key, kind in schema.items())


def records(job: Job) -> str:
    """One column, `record`. Lines go through simdjson, which takes half JSONEachRow's time."""
    if not job.is_array:
        line = "trimRight(line, ',\\r')" if job.shape == "rows" else "line"
        found = f"""(select JSONExtract({line}, '{type_of(job.schema)}') as record
            from file('{job.glob}', LineAsString))"""
    else:
        found = f"""(select tuple({", ".join(job.schema)})::{type_of(job.schema)} as record
            from file('{job.glob}', JSONEachRow, '{members(job.schema)}'))"""
    if job.shape == "pages":
        return f"(select arrayJoin(page.record.data) as record from {found} as page)"
    return found


def first_of(paths: list[str]) -> str:
    first, *rest = paths
    return (
        f"if(empty(record.{first}), {first_of(rest)}, record.{first})"
        if rest
        else f"record.{first}"
    )


def posts(job: Job) -> str:
    columns = ", ".join(f"{first_of(paths)} as {x}" for x, (_, paths) in job.fields.items())
    wanted = {"jetstream": f"collection in {POSTED}", "damaged": "id != 0"}.get(job.shape, "true")
    return f"(select {columns} from {records(job)} where {wanted})"


def query(job: Job) -> str:
    tags = "arrayMap(x -> lowerUTF8(x.text), tags)"
    if job.question == "authors":
        return f"""
            select author as author_id, count() as posts from (select distinct * from {posts(job)})
            group by author order by posts desc limit {TOP} with ties"""
    if job.question == "timeline":
        return f"""
            select toDate(parseDateTime(day, '%b %d %Y', 'UTC')) as period, posts from (
                select substring(created_at, 5, 7) || substring(created_at, -4) as day,
                    uniqExact(id) as posts
                from {posts(job)} group by day)
            order by period"""
    if job.question == "tags":
        return f"""
            select arrayJoin({tags}) as tag, uniqExact(id) as posts from {posts(job)}
            group by tag order by posts desc, tag limit {TOP}"""
    # The empty tag, which every post is given, counts a cell's posts.
    return f"""
        select {job.case_of_cells("point[1]", "point[2]")} as cell,
            arrayJoin(arrayPushBack({tags}, '')) as tag, uniqExact(id) as posts
        from {posts(job)} where cell is not null
        group by cell, tag order by cell, posts desc, tag limit {CELL_TAGS + 1} by cell"""


if __name__ == "__main__":
    settings = f"settings max_threads = {CORES}, max_parsing_threads = {CORES}"
    sys.stdout.buffer.write(chdb.query(f"{query(asked())} {settings}", "CSVWithNames").bytes())
