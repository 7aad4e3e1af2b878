"""Print src/postcrunch/library/methods.pyi from the declared options."""

import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

from postcrunch.analyses import ANALYSES, analysis_class
from postcrunch.library.methods import docstring_of
from postcrunch.library.signatures import every_option, parameter, report_options, type_of
from postcrunch.options.declaration import Declared, declared
from postcrunch.options.filters import Filters
from postcrunch.options.shared import Options

HEAD = '''"""Generated from the declared options by `make reference`."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Any, Literal, TypedDict, Unpack

import pyarrow as pa
'''


def keywords(name: str, base: str, options: Iterable[Declared]) -> Iterator[str]:
    types: dict[str, dict[str, None]] = defaultdict(dict)
    for option in options:
        types[option.name] |= dict.fromkeys(type_of(option).split(" | "))
    yield f"class {name}({base}, total=False):"
    yield from (f"    {x}: {' | '.join(sorted(y, key='None'.__eq__))}" for x, y in types.items())


def method(name: str) -> Iterator[str]:
    kind = analysis_class(name)
    own, options = declared(kind), declared(kind) | declared(Options)
    named = [str(parameter(x)) for x in own.values() if x.name not in kind.positional]
    first = [str(parameter(options[x])) for x in kind.positional]
    # A keyword cannot be both named and among the shared ones.
    rest = [x for x in declared(Options).values() if x.name not in kind.positional]
    last = ["**options: Unpack[Keywords]"]
    if len(rest) < len(declared(Options)):
        named, last = named + [str(parameter(x)) for x in rest], []
    listed = ", ".join(["self", *first, *["*"] * bool(named), *named, *last])
    lines = [f"    {x.name}: {x.description}" for x in own.values()]
    text = "\n".join([docstring_of(name), *["", "Args:"] * bool(own), *lines])
    yield f"    def {name}({listed}) -> pa.Table:"
    yield textwrap.indent(f'"""{text}\n"""', " " * 8)


def lines() -> Iterator[str]:
    others = (x for x in declared(Options).values() if x.name not in declared(Filters))
    yield HEAD
    yield from keywords("FilterKeywords", "TypedDict", declared(Filters).values())
    yield from keywords("Keywords", "FilterKeywords", others)
    yield from keywords("ReportKeywords", "Keywords", report_options())
    yield from keywords("AnyKeywords", "Keywords", every_option())
    yield "def docstring_of(name: str) -> str: ..."
    yield "class Methods:"
    for name in ANALYSES:
        yield from method(name)


def stub() -> str:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "methods.pyi"]
    text = "\n".join(lines())
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


if __name__ == "__main__":
    print(stub(), end="")
