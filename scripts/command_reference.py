"""Print docs/commands.md from the commands' own help."""

from collections.abc import Iterator

import click

from postcrunch.cli import analysis, flags, postcrunch
from postcrunch.options.filters import Filters
from postcrunch.options.shared import CountOptions, PseudonymOptions, ReadOptions, RunOptions

OPENING = """\
# Commands

This page lists every command and option. `make reference` writes it from the commands' own help,
which `postcrunch COMMAND --help` prints. Most commands take one or more sources, and then options:

```sh
postcrunch tags tweets.jsonl dumps/ --since 2021-02-01 --top 20 --out tags.csv
```

A source is a file, a folder, an archive, a pattern, a URL, a store, or `-` for standard input.
The exit code is 0 on success, 1 if the run failed, and 2 for bad usage or unusable input.
With `--debug`, a failure shows its traceback.

The options that many commands share come first, in sets. Each command names those that it takes.\
"""


def commands(group: click.Group, path: str) -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        elif command:
            yield f"{path} {name}", command


def rows_of(command: click.Command) -> dict[str, str]:
    """Each option's row of a table, by its name."""
    context = click.Context(command)
    options = (x for x in command.params if isinstance(x, click.Option) and x.opts != ["--debug"])
    cells = {x.opts[0]: x.get_help_record(context) or () for x in options}
    escaped = {name: [x.replace("|", "\\|") for x in record] for name, record in cells.items()}
    return {name: f"| `{flag}` | {text} |" for name, (flag, text) in escaped.items()}


def shared_sets() -> dict[str, dict[str, str]]:
    def rows(*decorators: flags.Decorator) -> dict[str, str]:
        return rows_of(click.command()(flags.group(*decorators)(lambda: None)))

    count = rows_of(analysis.command_for("count"))
    return {
        "Filters": rows(flags.flags(Filters)),
        "Counting": rows(flags.flags(CountOptions)),
        "Reading": rows(flags.flags(ReadOptions)),
        "Running": rows(flags.flags(RunOptions)),
        "Groups": {name: count[name] for name in ("--group", "--group-by")},
        "Output": rows(analysis.formats(), flags.out),
        "Pseudonyms": rows(flags.flags(PseudonymOptions)),
    }


def table(rows: list[str]) -> str:
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""


def blocks() -> Iterator[str]:
    shared, found = shared_sets(), dict(commands(postcrunch, "postcrunch"))
    names = {path: path.removeprefix("postcrunch ") for path in found}
    yield OPENING
    yield " · ".join(f"[{x}](#{x.replace(' ', '-')})" for x in names.values())
    yield "## Shared options"
    for title, rows in shared.items():
        yield from (f"### {title}", table([*rows.values()]))
    for path, command in found.items():
        text, _, example = (command.help or "").partition("Example:")
        arguments = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
        own = rows_of(command)
        taken = [title for title, rows in shared.items() if rows.keys() <= own.keys()]
        said = {row for title in taken for row in shared[title].values()}
        yield f"## {names[path]}"
        yield f"`{path} {arguments}`".replace(" `", "`")
        yield " ".join(text.split())
        yield f"```sh\n{' '.join(example.split())}\n```"
        if taken:
            yield "Shared options: " + ", ".join(f"[{x}](#{x.lower()})" for x in taken) + "."
        yield table([row for row in own.values() if row not in said])


def reference() -> str:
    return "\n\n".join(filter(None, blocks())) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
