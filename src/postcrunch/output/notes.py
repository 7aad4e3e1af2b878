"""What a run says beside an answer, to a terminal and to the reader of a page."""

from collections.abc import Mapping
from typing import NamedTuple

from postcrunch.output.readable import amount, listed


class Note(NamedTuple):
    """A page shows just its `fact`, having no command line. `str` gives what a terminal says."""

    fact: str = ""  # empty if pages say it in a way of their own
    advice: str = ""  # the options or commands to try
    command: str = ""  # tells it from the notes of a report's other analyses
    group: str | None = None  # the one that it is about
    line: str = ""  # for a terminal, if that words the fact and its advice otherwise

    def __str__(self) -> str:
        said = self.line or ": ".join(filter(None, [self.fact, self.advice]))
        return ": ".join(filter(None, [self.group, self.command, said]))


def as_note(note: str | Note) -> Note:
    """A plain string is a fact that needs no advice."""
    return Note(note) if isinstance(note, str) else note


def cut_short(shown: int, total: int, plural: str) -> Note:
    return Note(line=f"{shown:,} of {total:,} {plural} are shown: --top 0 shows all")


def left_out(posts: Mapping[str, int]) -> str:
    """A fact from the number of posts for each reason. It is empty if there are none."""
    some = [f"{amount(count, 'post')} {why}" for why, count in posts.items() if count]
    return f"this leaves out {listed(some)}" if some else ""
