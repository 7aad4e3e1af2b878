"""Print docs/commands.md from the commands' own help."""

from collections.abc import Iterator

import click

from postcrunch.cli import analysis, postcrunch


def commands(group: click.Group, path: str) -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        elif command:
            yield f"{path} {name}", command


def rows_of(command: click.Command) -> list[str]:
    records = (option.get_help_record(click.Context(command)) for option in command.params)
    cells = ([x.replace("|", "\\|") for x in record] for record in filter(None, records))
    return [f"| `{flag}` | {text} |" for flag, text in cells]


def table(rows: list[str]) -> str:
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""


def blocks() -> Iterator[str]:
    shared = rows_of(click.command()(analysis.shared(lambda: None)))
    yield from (
        "# Commands",
        "Generated from the commands' help.",
        "## Shared options",
        table(shared),
    )
    for path, command in commands(postcrunch, "postcrunch"):
        text, _, example = (command.help or "").partition("Example:")
        arguments = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
        own = rows_of(command)
        yield f"## {path.removeprefix('postcrunch ')}"
        yield f"`{path} {arguments}`".replace(" `", "`")
        yield from (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
        if set(shared) <= set(own):
            own = [row for row in own if row not in shared]
            yield "It takes the shared options."
        yield table(own)
        yield f"```sh\n{' '.join(example.split())}\n```"


def reference() -> str:
    return "\n\n".join(filter(None, blocks())) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
