"""Time one analysis in a process that is already running, as the library or behind the HTTP API.

`python -m benchmarks.interfaces library|api ANALYSIS SOURCE OPTIONS` prints the answer as JSON and
leaves the time in the file `seconds`. OPTIONS is a JSON object.
"""

import contextlib
import json
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.inputs import POSTCRUNCH

Options = dict[str, Any]
Ask = Callable[[str, Options], bytes]


@contextlib.contextmanager
def library(source: str, grid: str | None) -> Iterator[Ask]:
    import postcrunch

    def ask(analysis: str, options: Options) -> bytes:
        where = {"grid": grid} if grid else {}
        postcrunch.open(source).write(analysis, "answer.json", **options, **where)
        return Path("answer.json").read_bytes()

    yield ask


@contextlib.contextmanager
def api(source: str, grid: str | None) -> Iterator[Ask]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(analysis: str, options: Options) -> bytes:
        url = f"http://127.0.0.1:{port}/api/{analysis}?{urllib.parse.urlencode(options)}"
        while server.poll() is None:
            try:
                return direct.open(url).read()
            except OSError as error:
                refused = isinstance(getattr(error, "reason", None), ConnectionRefusedError)
                if not refused and getattr(error, "code", None) != 503:
                    raise
                time.sleep(0.1)  # still starting, or still reading its sources
        raise RuntimeError("the server stopped")

    command = [
        POSTCRUNCH,
        "serve",
        source,
        "--port",
        str(port),
        *(["--grid", grid] if grid else []),
    ]
    with subprocess.Popen(command, stdout=sys.stderr) as server:
        try:
            yield ask
        finally:
            server.terminate()


def main(interface: str, analysis: str, source: str, options: Options) -> None:
    with {"library": library, "api": api}[interface](source, options.pop("grid", None)) as ask:
        # A different question loads the same code, and leaves no cached answer to this one.
        ask(analysis, options | {"since": "2000-01-01"})
        began = time.perf_counter()
        answer = ask(analysis, options)
        Path("seconds").write_text(str(time.perf_counter() - began))
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    main(*sys.argv[1:4], json.loads(sys.argv[4]))
