"""Declared options as command-line flags."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from postcrunch.options.declaration import Declared, declared

Decorator = Callable[[Any], Any]
_TYPES: dict[Any, Any] = {int: click.INT, float: click.FLOAT}


def group(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def choice(flag: str, *choices: str, help: str) -> Decorator:
    return click.option(flag, type=click.Choice(choices, case_sensitive=False), help=help)


def flags(*sets: type | Iterable[Declared], without: Iterable[str] = ()) -> Decorator:
    """For classes of options, or lists of them. A required option is an argument."""
    each = (declared(x).values() if isinstance(x, type) else x for x in sets)
    options = (x for found in each for x in found if x.option.in_cli and x.name not in without)
    return group(*map(_flag, options))


def _flag(option: Declared) -> Decorator:
    if option.is_required:
        return click.argument(option.name, metavar=option.option.metavar)
    if option.type is bool:
        return click.option(option.flag, is_flag=True, help=option.description)
    choices = option.choices and click.Choice(option.choices, case_sensitive=False)
    return click.option(
        option.flag,
        type=choices or _TYPES.get(option.type, click.STRING),
        metavar=option.option.metavar or None,
        help=option.description,
        multiple=True,
        callback=lambda _, __, values: option.gathered(values),
    )


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only the flags that were typed, so that every default is the library's."""
    return {name: x for name, x in options.items() if x is not None and x is not False and x != ()}


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
table_or_json = choice("--format", "table", "json", help="Default: table.")
out = click.option("--out", metavar="FILE", help="Write here, not to standard output.")
debug = click.option(
    "--debug", is_flag=True, expose_value=False, help="Show a traceback on failure."
)
