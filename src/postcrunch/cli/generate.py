import json

import click

from postcrunch import system
from postcrunch.cli import flags

SHAPES = (
    *("pretty", "lines", "rows", "pages", "captures", "mastodon", "jetstream", "bookmarks"),
    *("reddit", "telegram", "telethon", "tiktok", "tiktok-captures", "instagram", "youtube"),
)


@click.command()
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
@click.option(
    "--shape",
    type=click.Choice(SHAPES),
    default="pretty",
    show_default=True,
    help="The platform and layout to imitate.",
)
@click.option(
    "--story",
    type=click.Choice(["election", "brands"]),
    help="Plant events in it, for a question to find.",
)
@click.option("--posts", type=click.IntRange(0), metavar="N", help="Default: 10,000.")
@click.option("--size", metavar="SIZE", help="Stop at about this size instead, such as 2GB.")
@click.option("--seed", type=int, default=0, metavar="N", help="Another gives other posts.")
@click.option("--gazetteer", metavar="FILE", help="Also write a small gazetteer for it.")
@click.option("--grid", metavar="FILE", help="Also write a grid over Melbourne.")
@flags.debug
def generate(
    out: str | None,
    shape: str,
    story: str | None,
    posts: int | None,
    size: str | None,
    seed: int,
    **extras: str | None,
) -> None:
    """Write a made-up dump. The same seed gives the same bytes.

    Example: postcrunch generate --size 100MB --out tweets.json --gazetteer sal.json
    """
    from postcrunch import synthetic
    from postcrunch.options.shared import size_in_bytes
    from postcrunch.output.files import check_writable, destination
    from postcrunch.synthetic import world

    files = [path for path in (out, *extras.values()) if path and path != "-"]
    if len({*map(system.place_of, files)}) < len(files):
        raise click.UsageError("--out, --gazetteer and --grid name the same file")
    for path in files:
        check_writable(path)
    limit = size_in_bytes(size) if size else None
    posts = 10_000 if posts is None and not size else posts
    with destination(out) as file:
        count = synthetic.write_dump(file, shape, story=story, seed=seed, posts=posts, size=limit)
    for name, make in (("gazetteer", world.gazetteer), ("grid", world.grid)):
        if extras[name]:
            with destination(extras[name]) as file:
                file.write(json.dumps(make(), indent=1).encode() + b"\n")
    click.echo(f"wrote {count:,} posts", err=True)
