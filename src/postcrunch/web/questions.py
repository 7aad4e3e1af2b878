"""The parameters that each command takes over HTTP, derived from its options in the library."""

from collections.abc import Mapping, Sequence
from typing import Any

import pydantic

from postcrunch.analyses import analysis_class, shareable
from postcrunch.options.declaration import Declared, among, declared
from postcrunch.options.filters import Filters
from postcrunch.pages.frame.visit import LONGEST_VALUE, MOST_ROWS

COMMANDS = [kind.name for kind in shareable()]
# Files, and how to read them, are the server's to choose.
SERVED_FILES = {
    x.name: x
    for kind in shareable()
    for x in declared(kind).values()
    if x.is_path or (not x.option.in_api and x.type is str)
}.values()
_FAULTS = {
    "extra_forbidden": "there is no such parameter",
    "int_parsing": "it takes a whole number",
    "float_parsing": "it takes a number",
    "bool_parsing": "it takes true or false",
}


def options_of(command: str) -> dict[str, Declared]:
    options = declared(analysis_class(command)) | declared(Filters)
    return {name: x for name, x in options.items() if x.option.in_api and not x.is_path}


def _parameter(option: Declared) -> tuple[Any, Any]:
    """For the schema, and for turning text into values. The library does the checking."""
    details: dict[str, Any] = {"description": option.option.help}
    if (example := option.option.example) is not None:
        details["examples"] = [[example] if option.repeats else example]
    if option.repeats:
        return list[str], pydantic.Field([], max_length=1000, **details)
    if option.choices:
        details["json_schema_extra"] = {"enum": list(option.choices)}
    if option.type is int:
        details |= {"ge": 0, "le": MOST_ROWS if option.name in ("top", "page_size") else 1 << 30}
    kind = option.type if option.type in (int, float, bool) else str
    return kind | None if option.default is None else kind, pydantic.Field(
        option.default, **details
    )


def _model(command: str) -> type[pydantic.BaseModel]:
    fields: dict[str, Any] = {name: _parameter(x) for name, x in options_of(command).items()}
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=LONGEST_VALUE)
    return pydantic.create_model(command.title(), __config__=config, **fields)


MODELS = {command: _model(command) for command in COMMANDS}


def checked(command: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Typed, and without defaults, so that one question has one spelling."""
    options = options_of(command)

    def shaped(name: str, value: Any) -> Any:
        values = value if isinstance(value, list) else [value]
        is_gathered = name in options and not options[name].is_mapping
        return options[name].gathered(values) if is_gathered else value

    question = MODELS[command](**{name: shaped(name, value) for name, value in given.items()})
    return question.model_dump(exclude_defaults=True)


def fault_of(errors: Sequence[Mapping[str, Any]], quote: str = "") -> str:
    """Pydantic's errors in words."""

    def fault(error: Mapping[str, Any]) -> str:
        name = next((x for x in reversed(error["loc"]) if isinstance(x, str)), "query")
        return f"{quote}{name}{quote}: {_FAULTS.get(error['type'], error['msg'])}"

    return "; ".join(map(fault, errors))


def with_files(command: str, asked: Mapping[str, Any], files: Mapping[str, str]) -> dict[str, Any]:
    """A size of cell takes the place of the server's grid, and countries that of its gazetteer."""
    replaced = {"grid": "cell_size" in asked, "gazetteer": asked.get("level") == "country"}
    own = among(analysis_class(command), files)
    return {**asked, **{x: y for x, y in own.items() if not replaced.get(x)}}
