"""The command of any analysis, made from its declaration."""

import inspect
import re
from typing import Any

import click

from postcrunch.analyses import ANALYSES, analysis_class
from postcrunch.cli import flags
from postcrunch.cli.common import conclude
from postcrunch.cli.messages import progress_bar
from postcrunch.library import answering
from postcrunch.options.filters import Filters
from postcrunch.options.shared import CountOptions, PseudonymOptions, ReadOptions, RunOptions
from postcrunch.output import TABLE_FORMATS

shared = flags.group(
    flags.sources, flags.flags(Filters, CountOptions, ReadOptions, RunOptions), flags.debug
)


def formats(*more: str) -> flags.Decorator:
    help = "Default: by the ending of --out, or table."
    return flags.choice("--format", *TABLE_FORMATS, *more, help=help)


def command_for(name: str) -> click.Command:
    kind = analysis_class(name)
    details = re.sub(r"(?s)\n\n>>> .*", "", inspect.cleandoc(kind.__doc__ or ""))

    @click.command(name, help=f"{ANALYSES[name]}\n\n{details}")
    @flags.flags(kind)
    @formats(*kind.formats)
    @flags.out
    @flags.flags(*[PseudonymOptions] * kind.is_shareable)
    @shared
    def command(
        sources: tuple[str, ...], out: str | None, format: str | None, **typed: Any
    ) -> None:
        options = flags.given(typed)
        out, format = kind.command_output(options, out, format)
        with progress_bar() as progress:
            remarks = answering.write(sources, name, options | {"progress": progress}, out, format)
        conclude(*remarks)

    return command
