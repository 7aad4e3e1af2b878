import contextlib
from typing import Any

import click

from postcrunch.cli import common


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="Default: 8000.")
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1. Any other needs a token.")
@click.option(
    "--token", envvar="POSTCRUNCH_TOKEN", help="Or POSTCRUNCH_TOKEN. Default: a new one if needed."
)
@click.option("--include-private", is_flag=True, help="Show private posts beyond loopback too.")
@click.option("--gazetteer", metavar="FILE", help="sal.json, or a CSV, for the Places page.")
@click.option("--grid", metavar="FILE", help="GeoJSON polygons for the map.")
@click.option("--id-property", metavar="NAME", help="The property that names a cell. Default: id.")
@click.option("--run", metavar="FILE", help="A file from --profile, for the Run page.")
@click.option("--time-limit-seconds", type=float, metavar="N", help="For a question. Default: 30.")
@common.sources
@common.counting
@common.reading
def serve(sources: tuple[str, ...], host: str, port: int, token: str | None, **flags: Any) -> None:
    """Explore the sources in a browser, with a JSON API.

    A store is served at once, and what is ingested into it shows with no restart. Raw files are
    first read into a temporary store, which is removed at the end.

    Example: postcrunch serve store/ --gazetteer sal.json --grid melbGrid.json
    """
    from postcrunch.cli.messages import progress_bar, say
    from postcrunch.dataset import OPTIONS
    from postcrunch.web import guard, server

    options = common.given(flags)
    site, token = server.site_for(host, **options), server.token_for(host, token)
    reading = {x: options[x] for x in OPTIONS & options.keys() - {"time_limit_seconds"}}
    reading.pop("include_private", None)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        address = stack.enter_context(server.listening(site, host, port, token))
        say(f"Serving at {address} (Ctrl-C stops it)")
        with progress_bar() as progress:
            reading["progress"] = progress
            stack.enter_context(server.stocked(site, sources, guard.is_loopback(host), reading))
        say("Ready")
        server.keep_warm(site)
