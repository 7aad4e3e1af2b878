"""Keeping an answer from taking the place of what it was read from."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from postcrunch.dialects import Hints
from postcrunch.engine.harvest import harvester
from postcrunch.engine.identify import Json, Unknown, identify
from postcrunch.engine.recipe import Recipe
from postcrunch.errors import InputError
from postcrunch.sources.chunks import Piece, joined
from postcrunch.sources.containers import is_container
from postcrunch.sources.entries import entries_of, expand
from postcrunch.sources.streams import HEAD_BYTES, is_wide_text
from postcrunch.store import is_store


def check_not_a_source(out: Path, sources: Iterable[str], hints: Hints) -> None:
    """A source's folder may hold an earlier answer, which gives no rows and can be replaced."""
    if not out.is_file():
        return
    for path in (path for source in sources for path in expand(source)):
        for entry in entries_of(path, lambda _: False):
            same = entry.size is not None and out.samefile(entry.path)
            if same and (entry.named or is_store(path) or _would_be_read(out, hints)):
                raise InputError(f"{out} is one of the sources, and would be overwritten")


def _would_be_read(path: Path, hints: Hints) -> bool:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if is_container(head) or is_wide_text(head):
        return path.suffix.lower() != ".xlsx"
    whole = len(head) < HEAD_BYTES
    recipe = Recipe.of({"accounts": frozenset(), "edges": frozenset()}, hints, "entities")
    found = identify(head, whole, recipe)
    if not isinstance(found, Json) or not whole:
        return not isinstance(found, Unknown)
    reader = harvester(recipe, found.envelope)
    chunk = joined([Piece("", head)], reader.claims.keys())
    harvest = reader.harvest(chunk, lambda at: at.astype(np.int64))
    return bool(harvest.batches or harvest.ledger.rejected)
