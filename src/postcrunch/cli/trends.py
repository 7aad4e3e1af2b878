from pathlib import Path
from typing import Any

import click

from postcrunch.cli import common


@click.command()
@common.brand
@click.option(
    "--all", is_flag=True, help="Every handle's report, as trends.jsonl in the folder --out."
)
@common.top("15")
@click.option("--topic", metavar="TEXT", help="List the posts with this topic.")
@click.option("--hashtag", metavar="TAG", help="List the posts with this hashtag.")
@click.option("--word", metavar="TEXT", help="List the posts with this cloud word.")
@click.option(
    "--person", metavar="WHO", help="List the posts by, or else also mentioning, this person."
)
@common.choice("--role", "by", "with", help="Which of the two, for a person who is in both lists.")
@click.option("--day", metavar="DATE", help="List the posts of this day.")
@click.option("--list-posts", is_flag=True, help="List all the posts of the report.")
@common.paging
@common.writes()
@common.reads
def trends(sources: tuple[str, ...], **options: Any) -> None:
    """Report what people say to a handle, or list the posts behind one of its numbers.

    On a store made with ingest --topics, it answers at once.

    Example: postcrunch trends store/ --handle example_air --month 2021-02 --tz America/New_York
    """
    out = options["out"]
    if options["all"] and out != "-":
        ending = options["format"] = options["format"] or "jsonl"
        options["out"] = out and str(Path(out, f"trends.{ending}"))
    common.answer("trends", sources, options)
