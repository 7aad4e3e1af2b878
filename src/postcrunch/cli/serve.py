import contextlib
from typing import Any

import click

from postcrunch.cli import flags
from postcrunch.cli.messages import progress_bar, say, say_each_warning_once
from postcrunch.options.declaration import among
from postcrunch.options.shared import CountOptions, ReadOptions, RunOptions
from postcrunch.web import server
from postcrunch.web.questions import SERVED_FILES
from postcrunch.web.warming import keep_warm


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="Default: 8000.")
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1. Any other needs a token.")
@click.option(
    "--token", envvar="POSTCRUNCH_TOKEN", help="Or POSTCRUNCH_TOKEN. Default: a new one if needed."
)
@click.option("--include-private", is_flag=True, help="Show what was not public, despite a token.")
@flags.flags(SERVED_FILES)
@click.option("--run", metavar="FILE", help="A file from --profile, for the Run page.")
@click.option("--time-limit-seconds", type=float, metavar="N", help="For a question. Default: 30.")
@flags.sources
@flags.flags(CountOptions, ReadOptions, RunOptions, without=["time_limit_seconds"])
@flags.debug
def serve(sources: tuple[str, ...], host: str, port: int, token: str | None, **typed: Any) -> None:
    """Explore the sources in a browser, with a JSON API.

    A store is served at once, and what is ingested into it shows with no restart. Raw files are
    first read into a temporary store, which is removed at the end.

    Example: postcrunch serve store/ --gazetteer sal.json --grid melbGrid.json
    """
    options, token = flags.given(typed), server.token_for(host, token)
    site = server.site_for(is_shared=bool(token), **options)
    reading = among(ReadOptions, options) | among(RunOptions, options)
    reading.pop("time_limit_seconds", None)
    say_each_warning_once()
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        address = stack.enter_context(server.listening(site, host, port, token))
        say(f"Serving at {address} (Ctrl-C stops it)")
        with progress_bar() as progress:
            reading["progress"] = progress
            stack.enter_context(server.stocked(site, sources, not token, reading))
        say("Ready")
        keep_warm(site, lambda: say("Prepared: searches are now at their quickest"))
