"""What is served: some stores, the rules for counting them, and the run that made them."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from postcrunch import explain
from postcrunch.dataset import Dataset, fields_of
from postcrunch.engine import resources
from postcrunch.engine.options import MIN_MEMORY, Options, size_in_bytes
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.output.reply import Reply
from postcrunch.pages.cards import Row
from postcrunch.store.folder import MANIFEST
from postcrunch.web.memory import AT_ONCE, Memory
from postcrunch.web.questions import MOST_ROWS, checked


class NotReady(PostcrunchError):
    """The sources are still being read."""

    def __init__(self, step: str, share: float | None = None) -> None:
        super().__init__(step)
        self.share = share


@dataclasses.dataclass
class Site:
    stores: list[str]
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # of every question
    gazetteer: str | None = None
    grid: str | None = None
    id_property: str | None = None
    profile: Row | None = None
    trace: Row | None = None
    pending: tuple[str, float | None] | None = None  # the step, and how much of it is done

    def __post_init__(self) -> None:
        self.settings, self._memory = Options(**self.options), Memory()
        whole = (
            self.settings.memory or resources.budget(self.settings, [resources.cores()]).database
        )
        self._share = {"memory": max(size_in_bytes(whole) // AT_ONCE, MIN_MEMORY)}

    def commit(self) -> tuple[Any, ...]:
        """Changes whenever the data does, since each commit replaces the manifest."""
        manifests = (Path(store, MANIFEST) for store in self.stores)
        found = (path.stat() for path in manifests if path.exists())
        return tuple((x.st_ino, x.st_mtime_ns, x.st_size) for x in found)

    def check_ready(self) -> None:
        if pending := self.pending:
            raise NotReady(*pending)

    def answer(self, command: str, given: Mapping[str, Any]) -> Reply:
        asked = checked(command, given)
        self.check_ready()
        key = self.commit(), command, repr(asked)
        return self._memory.get(key, lambda: self._ask(command, asked))

    def _ask(self, command: str, asked: dict[str, Any]) -> Reply:
        files = {"gazetteer": self.gazetteer}
        if "cell_size" not in asked:
            files |= {"grid": self.grid, "id_property": self.id_property}
        files = {name: x for name, x in files.items() if x and name in fields_of(command)}
        dataset = Dataset(self.stores, {**self.options, **self._share})
        try:
            reply = dataset.reply(command, MOST_ROWS, **asked, **files)
        except Exception as error:
            if "Unknown TimeZone" in str(error):  # Python knows a few that DuckDB does not
                raise InputError(f'the time zone "{asked.get("tz")}" is not known') from error
            raise
        reply.asked = asked
        return reply

    def resolve(self, name: str) -> Row:
        return explain.place([name], self.gazetteer)[0]
