"""Who is asking, and whether they still wait for the answer."""

import asyncio
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Asker(NamedTuple):
    has_left: Callable[[], bool] = lambda: False
    is_visitor: bool = True  # and not the server, preparing for one


# The threads that work for a request inherit it.
ASKER = ContextVar("asker", default=Asker())  # noqa: B039 (never changed)


class Departures:
    """Makes each request an asker, who has left once the connection is closed."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        left, closed = threading.Event(), asyncio.Event()

        async def listen() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass  # no route reads a body
            left.set()
            closed.set()

        async def departure() -> Message:
            await closed.wait()
            return {"type": "http.disconnect"}

        listener, earlier = asyncio.create_task(listen()), ASKER.set(Asker(left.is_set))
        try:
            await self._app(scope, departure, send)
        finally:
            left.set()  # whatever still runs for this request has no way to answer it
            listener.cancel()
            ASKER.reset(earlier)
