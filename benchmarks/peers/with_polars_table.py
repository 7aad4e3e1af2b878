"""Polars on a CSV table of tweets, with its streaming engine."""

import sys

import polars as pl

from benchmarks.peers.job import TABLE_COLUMNS, TOP, TWARC_TYPES, Job, asked
from benchmarks.peers.with_polars import TYPES, counted, leaders, ranked


def scanned(job: Job) -> pl.LazyFrame:
    types = TWARC_TYPES if job.shape == "twarc" else TABLE_COLUMNS
    rows = pl.scan_csv(job.path, schema={x: TYPES.get(y, pl.String) for x, y in types.items()})
    if job.shape != "twarc":
        return rows
    tags = pl.col("entities.hashtags").str.strip_chars('["#]')
    return rows.with_columns(
        tweet_id="id", hashtags=tags.str.replace_all('", "#', ",", literal=True)
    )


def query(job: Job) -> pl.LazyFrame:
    rows = scanned(job)
    if job.question == "authors":
        return leaders(rows.select("tweet_id", "author_id"))
    if job.question == "timeline":
        days = rows.select("tweet_id", period=pl.col("created_at").str.head(10).str.to_date("%F"))
        return counted(days, "period").sort("period")
    tags = pl.col("hashtags").str.to_lowercase().str.split(",")
    each = rows.drop_nulls("hashtags").select("tweet_id", tag=tags).explode("tag")
    counts = counted(each, "tag")
    if job.shape == "twarc":  # whose lists are JSON, with escapes
        counts = counts.with_columns(tag=('"' + pl.col("tag") + '"').str.json_decode(pl.String))
    return ranked(counts, "tag").head(TOP)


if __name__ == "__main__":
    query(asked()).collect(engine="streaming").write_csv(sys.stdout.buffer)
