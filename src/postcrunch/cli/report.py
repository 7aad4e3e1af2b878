from typing import Any

import click

from postcrunch.analyses import shareable
from postcrunch.cli import analysis, flags
from postcrunch.cli.common import opened
from postcrunch.library.signatures import report_options
from postcrunch.options.shared import PseudonymOptions
from postcrunch.output import TABLE_FORMATS

FORMATS = dict.fromkeys([*TABLE_FORMATS, *(x for kind in shareable() for x in kind.formats)])


@click.command()
@click.option("--out", metavar="DIR", required=True, help="The folder to write.")
@click.option("--only", metavar="NAMES", multiple=True, help="Analyses, separated by commas.")
@flags.choice("--format", *FORMATS, help="Default: csv.")
@flags.flags(report_options())
@click.option("--include-private", is_flag=True, help="Count what was not public.")
@flags.flags(PseudonymOptions)
@analysis.shared
def report(sources: tuple[str, ...], **options: Any) -> None:
    """Write many analyses from one pass over the sources.

    Beside them are index.html, which shows them all and needs no other file, and the methods, as
    JSON and as a paragraph. The course format has neither. They replace the folder's earlier
    report, and no other file.

    Example: postcrunch report big.json --gazetteer sal.json --format course --out results/
    """
    with opened(sources) as dataset:
        written = dataset.report(**flags.given(options))
        dataset.notes.append("wrote " + ", ".join(map(str, written)))
