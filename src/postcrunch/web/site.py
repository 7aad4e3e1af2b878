"""What is served: some stores, the rules for counting them, and the run that made them."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pydantic

from postcrunch.engine.plan import Serving
from postcrunch.engine.residence import Residence
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.library import answering, explain
from postcrunch.library.inventory import Inventory
from postcrunch.options.declaration import Declared
from postcrunch.options.shared import Options
from postcrunch.output.reply import Reply
from postcrunch.pages.frame.cards import Row
from postcrunch.pages.frame.visit import MOST_ROWS
from postcrunch.store.folder import MANIFEST
from postcrunch.web.memory import AT_ONCE, Memory
from postcrunch.web.questions import checked, fault_of, options_of, with_files


class NotReady(PostcrunchError):
    """The sources are still being read."""

    def __init__(self, step: str, share: float | None = None) -> None:
        super().__init__(step)
        self.share = share


@dataclasses.dataclass
class Site:
    stores: list[str]
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # of every question
    files: Mapping[str, str] = dataclasses.field(default_factory=dict)  # which no request sets
    profile: Row | None = None
    trace: Row | None = None
    pending: tuple[str, float | None] | None = None  # the step, and how much of it is done
    is_shared: bool = False  # it names no folder, and shows nothing of a rejected record

    def __post_init__(self) -> None:
        self.settings, self._memory = Options(**self.options), Memory()
        self._residence = Residence(self.settings, AT_ONCE)

    def commit(self) -> tuple[Any, ...]:
        """Changes whenever the data does, since each commit replaces the manifest."""
        manifests = (Path(store, MANIFEST) for store in self.stores)
        found = (path.stat() for path in manifests if path.exists())
        return tuple((x.st_ino, x.st_mtime_ns, x.st_size) for x in found)

    def check_ready(self) -> None:
        if pending := self.pending:
            raise NotReady(*pending)

    def check(self, command: str, given: Mapping[str, Any]) -> None:
        """Refuse what can be refused without reading any post."""
        try:
            asked = checked(command, given)
        except pydantic.ValidationError as error:
            raise InputError(fault_of(error.errors(), '"')) from error
        answering.check_served(self.stores, command, self._options_for(command, asked))

    def _options_for(self, command: str, asked: Mapping[str, Any]) -> dict[str, Any]:
        return {**self.options, **with_files(command, asked, self.files)}

    def answer(self, command: str, given: Mapping[str, Any]) -> Reply:
        asked = checked(command, given)
        self.check_ready()
        given = self._options_for(command, asked)

        def make(is_wanted: Callable[[], bool]) -> Reply:
            serving = Serving(self._residence, is_wanted)
            reply = answering.reply(tuple(self.stores), command, given, MOST_ROWS, serving)
            reply.asked = asked
            return reply

        return self._memory.get((self.commit(), command, repr(asked)), make)

    def options_of(self, command: str) -> Mapping[str, Declared]:
        return options_of(command)

    def prepare_for(self, command: str, **own: Any) -> None:
        """So that it is answered quickly however many posts a query chooses."""

        def prepare(given: Mapping[str, Any], serving: Serving) -> None:
            preparing = serving._replace(is_preparing=True)
            answering.reply(tuple(self.stores), command, given, MOST_ROWS, preparing)

        self._without_time_limit(prepare, self._options_for(command, own))

    def export(
        self, command: str, asked: Mapping[str, Any], format: str, file: BinaryIO, part: str | None
    ) -> None:
        """With no limit of rows."""

        def write(given: Mapping[str, Any], serving: Serving) -> None:
            answering.export(tuple(self.stores), command, given, format, file, part, serving)

        self._without_time_limit(write, self._options_for(command, asked))

    def listing(self, name: str, top: int) -> Reply:
        """The first rows of one of the inventory's `LISTINGS`."""

        def make(is_wanted: Callable[[], bool]) -> Reply:
            serving = Serving(self._residence, is_wanted)
            return self._inventory(self.options, serving).first(name, top)

        return self._memory.get((self.commit(), name, top), make)

    def export_listing(self, name: str, format: str, file: BinaryIO) -> None:
        def write(given: Mapping[str, Any], serving: Serving) -> None:
            self._inventory(given, serving).export(name, format, file)

        self._without_time_limit(write, self.options)

    def _without_time_limit(
        self, work: Callable[[Mapping[str, Any], Serving], None], options: Mapping[str, Any]
    ) -> None:
        """In its turn among the questions, and for as long as it is wanted."""
        given = {**options, "time_limit_seconds": None}
        self._memory.in_turn(lambda is_wanted: work(given, Serving(self._residence, is_wanted)))

    def _inventory(self, options: Mapping[str, Any], serving: Serving) -> Inventory:
        return Inventory(tuple(self.stores), options, serving, self.is_shared)

    def in_background(self) -> contextlib.AbstractContextManager[None]:
        return self._memory.in_background()

    def resolve(self, name: str) -> Row:
        return explain.place([name], self.files.get("gazetteer"))[0]
