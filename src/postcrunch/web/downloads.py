"""`/download/COMMAND.csv`, `.xlsx` and `.gexf`: all of an answer, for a spreadsheet or Gephi.

The answer is written to a temporary file, which is sent as it grows. So a slow reader holds neither
memory nor a turn among the questions.
"""

import codecs
import contextvars
import io
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any, BinaryIO, cast

import anyio.to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException

from postcrunch.errors import InputError
from postcrunch.library.inventory import LISTINGS
from postcrunch.web.questions import MODELS, checked
from postcrunch.web.site import Site

MEDIA = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "gexf": "application/gexf+xml",
}
PIECE_BYTES = 1 << 20
PATIENCE_SECONDS = 0.5  # for the first posts, which come only once all are sorted


class Spool(io.RawIOBase):
    """A file that one thread writes while another reads. Closing it stops the writer."""

    def __init__(self, folder: Any) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._changed, self._written, self._taken = threading.Condition(), 0, 0
        self._is_whole = False
        self._error: BaseException | None = None

    def fill(self, write: Callable[[BinaryIO], None]) -> None:
        try:
            write(cast(BinaryIO, self))
        except BaseException as error:
            self._error = error
        with self._changed:
            self._is_whole = True
            self._changed.notify()

    def write(self, data: Any) -> int:
        with self._changed:
            self._file.seek(self._written)
            self._written += (size := self._file.write(data))
            self._changed.notify()
        return size

    def take(self, when_whole: bool = False) -> bytes:
        """The next bytes, or none at the end. It raises what the writer raised."""
        with self._changed:
            while not self._is_whole and (when_whole or self._written == self._taken):
                self._changed.wait()
            if self._error:
                raise self._error
            self._file.seek(self._taken)
            self._taken += len(piece := self._file.read(PIECE_BYTES))
        return piece

    def has_begun(self, seconds: float) -> bool:
        with self._changed:
            return bool(self._changed.wait_for(lambda: self._is_whole or self._written, seconds))

    def close(self) -> None:
        with self._changed:
            self._file.close()


def downloads(site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/download/{command}.{format}")
    def download(command: str, format: str, request: Request) -> Response:
        if command not in (*MODELS, *LISTINGS) or format not in MEDIA:
            raise HTTPException(404)
        site.check_ready()
        given: dict[str, Any] = {x: request.query_params.getlist(x) for x in request.query_params}
        part = given.pop("part", [None])[-1]
        write = _writer(site, command, given, format, part)
        spool = Spool(site.settings.temp_dir)
        work = spool.fill, write
        threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
        # Before the headers, so that a refusal has its status. A workbook may meet one at any row.
        # Posts meet none once their options are checked, so the browser need not be kept waiting.
        is_sorting = (command, format) == ("posts", "csv") and not spool.has_begun(PATIENCE_SECONDS)
        first = b"" if is_sorting else spool.take(when_whole=format == "xlsx")
        first = codecs.BOM_UTF8 * (format == "csv") + first  # by which Excel knows UTF-8
        name = "-".join(filter(None, [command, part]))
        headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
        return StreamingResponse(_pieces(first, spool), headers=headers, media_type=MEDIA[format])

    return router


def _writer(
    site: Site, command: str, given: dict[str, Any], format: str, part: str | None
) -> Callable[[BinaryIO], None]:
    if command in LISTINGS:
        if given or part or format not in ("csv", "xlsx"):
            raise InputError(f"the list of {command} is a table, and takes no parameters")
        return lambda file: site.export_listing(command, format, file)
    asked = checked(command, {"top": 0} | given if "top" in MODELS[command].model_fields else given)
    site.check(command, asked)
    return lambda file: site.export(command, asked, format, file, part)


async def _pieces(piece: bytes, spool: Spool) -> AsyncIterator[bytes]:
    with spool:
        while piece:
            yield piece
            piece = await anyio.to_thread.run_sync(spool.take, abandon_on_cancel=True)
