"""`report`: many analyses from one pass, each in a file of its own, and all in index.html."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from postcrunch import output
from postcrunch.analyses import ANALYSES, analysis_class, shareable
from postcrunch.analyses.base import Analysis
from postcrunch.engine.checksums import Checksums
from postcrunch.engine.plan import Plan, Source
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.library.answering import Answered, Answerer, Remarks, running, split
from postcrunch.library.provenance import methods_of
from postcrunch.library.signatures import report_options
from postcrunch.options.declaration import among, declared
from postcrunch.options.shared import Options
from postcrunch.output import methods
from postcrunch.output.reply import Head, Reply
from postcrunch.output.report_folder import ReportFolder

PAGE = "index.html"
ROWS_IN_PAGE, BYTES_IN_PAGE = 10_000, 16 << 20  # of each analysis


def report(
    sources: tuple[Source, ...],
    out: Path,
    only: Sequence[str],
    format: str,
    given: Mapping[str, Any],
) -> tuple[list[Path], Remarks]:
    own, options = split(given)
    analyses = _analyses(only, format, own)
    formats = [format if output.fits(format, x.own_formats) else "csv" for x in analyses]
    files = {x.name: output.file_names(x.name, y) for x, y in zip(analyses, formats, strict=True)}
    names = [name for some in files.values() for name in some]
    folder = ReportFolder(out, names + [PAGE, *methods.FILES] * (format != "course"))
    with running(
        Plan(sources, options, tuple(analyses), folder.replaced(), has_record=True)
    ) as run:
        run.db.once(folder.check)
        checksums = Checksums(run) if PAGE in folder.names else None
        answerer = Answerer(run, analyses, checksums.watch if checksums else list)
        is_writer, answerer.db.sizes_rankings = answerer.is_writer, PAGE in folder.names
        notes, replies = _unused(own, analyses) + _private_posts(answerer.db), []
        with run.profile.phase("analyse"), folder.writing(is_writer) as draft:
            for analysis, form in zip(analyses, formats, strict=True):
                answered = answerer.answer(analysis, form)
                notes += [x for x in answered.remarks(answerer.db.ledger).notes if x not in notes]
                if form in output.GRAPH_FORMATS:
                    if is_writer:
                        output.write_files(answered.answer, form, draft)
                    reply = _reply(answerer, answerer.answer(analysis))  # the page shows its table
                else:
                    write = functools.partial(output.write_files, format=form, folder=draft)
                    reply = _reply(answerer, answered, write)
                reply.uncut = _uncut(answerer, analysis, reply) if PAGE in folder.names else None
                replies.append(reply)
            inputs = checksums.inputs() if checksums else []
            if checksums and is_writer:
                found = methods_of(options, analyses, inputs, answerer.db.ledger)
                methods.write_methods(found, draft)
                _write_page(draft / PAGE, replies, found, options, files)
    return [out / name for name in folder.names if is_writer], Remarks(answerer.db.ledger, notes)


def _read(answer: output.Answer) -> None:
    collections.deque(answer.rows, maxlen=0)


def _reply(
    answerer: Answerer, answered: Answered, take: Callable[[output.Answer], None] = _read
) -> Reply:
    """The first of the rows that `take` is given. Only the writer has any."""
    head = Head(answered.answer.rows, ROWS_IN_PAGE, BYTES_IN_PAGE)
    if answerer.is_writer:
        take(answered.answer._replace(rows=head.rows))
    return answered.reply(head, answerer.db.ledger)


def _top_for_page(analysis: Analysis, reply: Reply) -> int | None:
    """0 if a ranking is cut and short enough to download, or else what its drawing lacks."""
    lists = [(reply.total, reply.ranked or 0)]
    if reply.has_parts:
        each = reply.asides.get("groups", [reply.asides])
        names = (name for x in each[:1] for name in x if name in reply.table.column_names)
        lists = [(reply.part(name).total, sum(x[name] for x in each)) for name in names]
    if all(held >= size for held, size in lists):
        return None
    if max(size for _, size in lists) <= ROWS_IN_PAGE:
        return 0
    return analysis.drawn if reply.total < analysis.drawn * max(len(reply.group_sizes), 1) else None


def _uncut(answerer: Answerer, analysis: Analysis, reply: Reply) -> Reply | None:
    """More of a ranking than its file has. A listing stays as asked.

    It is asked again: only an analysis knows where `--top` cuts it, and only its first answer tells
    whether the whole is short. To describe every row of a long one would cost far more.
    """
    option = declared(type(analysis)).get("top")
    if not option or option.default == 0:
        return None
    if (top := answerer.db.once(lambda: _top_for_page(analysis, reply))) is None:
        return None
    return _reply(answerer, answerer.answer(dataclasses.replace(analysis, **{option.name: top})))


def _analyses(only: Sequence[str], format: str, given: Mapping[str, Any]) -> list[Analysis]:
    names = list(dict.fromkeys(x for listed in only for x in listed.replace(",", " ").split()))
    if unknown := [x for x in names if x not in ANALYSES or not analysis_class(x).is_shareable]:
        known = ", ".join(kind.name for kind in shareable())
        raise InputError(f'--only: no analysis is called "{unknown[0]}". Use {known}')
    kinds = [*map(analysis_class, names)] or [x for x in shareable() if _is_usual(x, format, given)]
    if not any(output.fits(format, kind.formats) for kind in kinds):
        raise InputError(f"none of the report's analyses has the {format} format")
    if strange := given.keys() - {x.name for x in report_options()}:
        raise TypeError(f"report takes no option {min(strange)}")
    return [kind(**_taken(kind, given)) for kind in kinds]


def _is_usual(kind: type[Analysis], format: str, given: Mapping[str, Any]) -> bool:
    if isinstance(kind.in_report, bool):
        return kind.in_report and output.fits(format, kind.formats)
    return any(map(given.get, kind.in_report))


def _taken(kind: type[Analysis], given: Mapping[str, Any]) -> dict[str, Any]:
    options = declared(kind)
    return {name: x for name, x in among(kind, given).items() if options[name].option.in_report}


def _unused(given: Mapping[str, Any], analyses: list[Analysis]) -> list[str]:
    unused = given.keys() - {name for x in analyses for name in _taken(type(x), given)}
    return [
        f"--{x.replace('_', '-')} is for none of this report's analyses" for x in sorted(unused)
    ]


def _private_posts(db: Tables) -> list[str]:
    return ["posts that were not public are filtered: see --include-private"] * db.hides_posts


def _write_page(
    path: Path,
    replies: list[Reply],
    found: methods.Methods,
    options: Options,
    files: Mapping[str, Sequence[str]],
) -> None:
    from postcrunch.pages.sent.report import report_page

    for reply in replies:  # as the methods state them, so that no card can show what they withhold
        reply.asked = found["analyses"][reply.name]
    path.write_bytes(report_page(replies, found, options, files).encode(errors="replace"))
