"""Polars, with its streaming engine wherever the layout has lines."""

import functools
import sys

import polars as pl

from benchmarks.peers.job import CELL_TAGS, POSTED, TOP, Digits, Job, Schema, asked, read_boxes

TYPES = {int: pl.Int64, Digits: pl.String, float: pl.Float64, str: pl.String}


def type_of(schema: Schema) -> pl.DataType:
    if isinstance(schema, dict):
        return pl.Struct({key: type_of(kind) for key, kind in schema.items()})
    return pl.List(type_of(schema[0])) if isinstance(schema, list) else TYPES[schema]()


def records(job: Job) -> pl.LazyFrame:
    schema = {key: type_of(kind) for key, kind in job.schema.items()}
    if job.is_array:
        return pl.read_json(job.path, schema=schema).lazy()
    if job.shape == "rows":
        line = pl.first().str.strip_chars_end(",\r")
        lines = pl.scan_lines(job.path).slice(1).filter(pl.first().str.starts_with("{"))
        return lines.select(line.str.json_decode(type_of(job.schema)).struct.unnest())
    found = pl.scan_ndjson(job.glob, schema=schema, ignore_errors=job.shape == "damaged")
    return found.explode("data").unnest("data") if job.shape == "pages" else found


def at(path: str) -> pl.Expr:
    first, *rest = path.split(".")
    return functools.reduce(lambda value, key: value.struct.field(key), rest, pl.col(first))


def cell_of(grid: str) -> pl.Expr:
    lon, lat = (pl.col("point").list.get(axis, null_on_oob=True) for axis in (0, 1))
    return pl.coalesce(
        pl.when(lon.is_between(west, east), lat.is_between(south, north)).then(pl.lit(name))
        for name, (west, south, east, north) in read_boxes(grid).items()
    )


def counted(posts: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    return posts.unique().group_by(keys).len("posts")


def ranked(counts: pl.LazyFrame, key: str) -> pl.LazyFrame:
    return counts.sort("posts", key, descending=[True, False])


def leaders(posts: pl.LazyFrame) -> pl.LazyFrame:
    counts = counted(posts, "author_id")
    return ranked(counts.filter(pl.col("posts") >= pl.col("posts").top_k(TOP).min()), "author_id")


def query(job: Job) -> pl.LazyFrame:
    columns = {name: pl.coalesce(map(at, paths)) for name, (_, paths) in job.fields.items()}
    wanted = pl.col("collection").is_in(POSTED) if job.shape == "jetstream" else pl.lit(True)
    posts = records(job).select(**columns).filter(wanted)
    tags = pl.col("tags").list.eval(pl.element().struct.field("text").str.to_lowercase())
    if job.question == "authors":
        return leaders(posts.rename({"author": "author_id"}))
    if job.question == "communities":
        each = posts.unique("id").group_by("community")
        counts = each.agg(posts=pl.len(), authors=pl.col("author").n_unique())
        return ranked(counts, "community").head(TOP)
    if job.question == "timeline":
        time = pl.col("created_at").str
        counts = counted(posts.select("id", period=time.slice(4, 7) + time.tail(4)), "period")
        return counts.with_columns(pl.col("period").str.to_date("%b %d %Y")).sort("period")
    if job.question == "tags":
        each = posts.select("id", tag=tags).explode("tag").drop_nulls()
        return ranked(counted(each, "tag"), "tag").head(TOP)
    # The empty tag, which every post is given, counts a cell's posts.
    each = posts.select("id", cell=cell_of(job.grid), tag=pl.concat_list(tags, pl.lit("")))
    counts = counted(each.explode("tag").drop_nulls(), "cell", "tag")
    return ranked(counts, "tag").group_by("cell").head(CELL_TAGS + 1)


if __name__ == "__main__":
    query(asked()).collect().write_csv(sys.stdout.buffer)
