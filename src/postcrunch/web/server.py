"""`serve`: listen, and read raw files into a temporary store."""

import contextlib
import itertools
import json
import re
import secrets
import socket
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import uvicorn

from postcrunch.analyses.grid import Grid
from postcrunch.analyses.regions import Regions
from postcrunch.engine.overwriting import check_outputs, files_on_disk
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.library import explain
from postcrunch.library.dataset import Dataset
from postcrunch.options.declaration import among
from postcrunch.options.shared import Progress, ReadOptions
from postcrunch.pages.frame.cards import Row
from postcrunch.pages.views.run import cards_of_run
from postcrunch.sources.entries import expand
from postcrunch.sources.urls import on_disk
from postcrunch.store import Store, is_store
from postcrunch.web.app import create_app
from postcrunch.web.guard import is_loopback
from postcrunch.web.questions import SERVED_FILES
from postcrunch.web.site import Site

FOR_QUESTIONS = "workers", "memory", "temp_dir", "keep_deleted", "tag_rule", "score_text", "strict"
LONGEST_TRACE_BYTES, TRACES_TRIED = 50_000, 10


def token_for(host: str, given: str | None) -> str | None:
    """Beyond loopback there is always one."""
    if given is not None and not re.fullmatch(r"[\w.~-]{16,}", given, re.ASCII):
        raise InputError("a token is at least 16 letters, digits, - or _")
    return given or (None if is_loopback(host) else secrets.token_urlsafe(24))


def site_for(
    is_shared: bool,
    run: str | None = None,
    include_private: bool = False,
    time_limit_seconds: float = 30,
    **options: Any,
) -> Site:
    """With no stores yet. Files are tried now, so that a wrong one stops the start."""
    files = {x.name: options[x.name] for x in SERVED_FILES if x.name in options}
    inputs = Regions(**among(Regions, files)).inputs() + ([run] if run else [])
    inputs += Grid(**among(Grid, files)).inputs() if "grid" in files else []
    check_outputs([options["profile"]] if "profile" in options else [], inputs)
    settings = {name: options[name] for name in FOR_QUESTIONS if name in options}
    settings["include_private"] = include_private or not is_shared
    settings["time_limit_seconds"] = time_limit_seconds
    profile = _profile(run) if run else None
    return Site([], settings, files, profile, pending=("Starting", None), is_shared=is_shared)


def _profile(path: str) -> Row:
    try:
        cards_of_run(profile := json.loads(Path(on_disk(path, "a profile")).read_bytes()), None)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is no file that --profile wrote ({error})") from error
    return profile


@contextlib.contextmanager
def listening(site: Site, host: str, port: int, token: str | None) -> Iterator[str]:
    """The address to open. The server has its own thread, so Ctrl-C reaches the caller."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        message = f"cannot listen on {host} port {port} ({error.strerror}): try another --port"
        raise InputError(message) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(site, token)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", server_header=False))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    name = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(host, host)
    address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
    try:
        yield address + (f"?token={token}" if token else "")
    finally:
        server.should_exit = True
        thread.join(1)


@contextlib.contextmanager
def stocked(
    site: Site, sources: Sequence[str], show_record: bool, options: dict[str, Any]
) -> Iterator[None]:
    """Give the site its stores. Those made of raw files, and what queries spill, go at the end."""
    outer: Progress = options.get("progress") or (lambda *_: None)

    def progress(done: int, total: int | None) -> None:
        outer(done, total)
        share = done / total if total else None
        site.pending = ("Finding topics", None) if share == 1 else ("Reading the sources", share)

    paths = [path for source in sources for path in expand(source)]
    if options.get("profile"):  # each stretch of files is read by a run that knows no other
        hints = ReadOptions(**among(ReadOptions, options)).hints
        check_outputs([options["profile"]], [], files_on_disk(sources), hints)
    with tempfile.TemporaryDirectory(None, "postcrunch-", options.get("temp_dir"), True) as root:
        (folder := Path(root, "open")).mkdir()
        profile = options.get("profile") or f"{folder}/profile.json"
        reading = {**options, "progress": progress, "profile": profile}
        # Each stretch of raw files is a store of its own, which keeps the order that breaks ties.
        for are_stores, group in itertools.groupby(paths, is_store):
            members = list(group)
            if not are_stores:
                store = f"{folder}/store-{len(site.stores)}"
                Dataset(tuple(members), reading).ingest(store, topics=True)
                site.profile = site.profile or _profile(profile)
                site.trace = site.trace or (_trace(members[0]) if show_record else None)
                members = [store]
            for member in members:
                with Store.reading(member) as opened:
                    opened.check_at_a_glance()
            site.stores += members
        site.options, site.pending = {**site.options, "temp_dir": str(folder)}, None
        try:
            yield
        finally:  # questions that still run can then add nothing while it is being removed
            with contextlib.suppress(PermissionError):  # on Windows, if they have a file open
                folder.rename(folder.with_name("closed"))


def _trace(source: str) -> Row | None:
    with contextlib.suppress(PostcrunchError):
        if Path(source).is_file() or Path(source).is_dir():  # a pipe cannot be read again
            traces = (x for x in explain.scan(source, records=TRACES_TRIED) if x["bytes_read"])
            return next((x for x in traces if x["bytes"] < LONGEST_TRACE_BYTES), None)
    return None
