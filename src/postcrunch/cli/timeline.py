from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.choice("--by", "hour", "day", "week", "month", help="Default: day.")
@common.choice("--sort", "time", "posts", "happiest", "saddest", help="Default: time.")
@common.top("all by time, else 10")
@common.writes()
@common.reads
def timeline(sources: tuple[str, ...], **options: Any) -> None:
    """Count the posts in each hour, day, week or month.

    Example: postcrunch timeline tweets.jsonl --by hour --tz Australia/Melbourne
    """
    common.answer("timeline", sources, options)
