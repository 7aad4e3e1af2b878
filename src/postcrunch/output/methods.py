"""A report's methods: what a reader needs to get the same answers, as JSON and as a paragraph."""

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from postcrunch.output.readable import amount, harmless, listed

FILES = "methods.json", "methods.txt"
INPUTS_NAMED = 3
Methods = Mapping[str, Any]


def write_methods(methods: Methods, folder: Path) -> None:
    for name, text in zip(FILES, (_as_json(methods), paragraph(methods)), strict=True):
        (folder / name).write_bytes(f"{text}\n".encode(errors="backslashreplace"))


def _as_json(methods: Methods) -> str:
    """With a line for each input, since there may be a great many."""
    rest = {name: x for name, x in methods.items() if name != "inputs"}
    head = json.dumps(rest, ensure_ascii=False, indent=2).removesuffix("\n}")
    inputs = json.dumps(methods["inputs"], ensure_ascii=False)[1:-1]
    inputs = inputs.replace(', {"kind"', ',\n    {"kind"')  # in a string, the quote is escaped
    return f'{head},\n  "inputs": [\n    {inputs}\n  ]\n}}'


def paragraph(methods: Methods) -> str:
    ledger, analyses = methods["ledger"], methods["analyses"]
    # An option that several analyses share is said once.
    asked = {x: y for options in analyses.values() for x, y in options.items() if x != "group"}
    groups: dict[str, str] = next((x["group"] for x in analyses.values() if "group" in x), {})
    chosen = listed([flag for layer in methods["filters"] for flag in _flags(layer)])
    others = listed(list(_flags(methods["options"] | asked)))
    sentences = [
        f"We analysed {_inputs(methods['inputs'])} with postcrunch {methods['version']}",
        f"Of {amount(ledger['read'], 'record')} read, {ledger['posts']:,} counted as posts, "
        f"{ledger['duplicates']:,} as duplicates, {ledger['filtered']:,} as filtered out, "
        f"{ledger['other']:,} as other records and {ledger['rejected']:,} as damaged",
        chosen and f"Posts were chosen with {chosen}",
        groups and "The groups were " + listed([f"{x} ({y})" for x, y in groups.items()]),
        *methods["rules"].values(),
        f"The report has {listed(list(analyses))}" + f", with {others}" * bool(others),
    ]
    return harmless(" ".join(f"{x}." for x in sentences if x))


def _inputs(inputs: list[dict[str, Any]]) -> str:
    if len(inputs) <= INPUTS_NAMED:
        return listed(list(map(_described, inputs)))
    size = sum(x.get("bytes", 0) for x in inputs)
    noun = "file" if all(x["kind"] == "file" for x in inputs) else "input"
    return f"{amount(len(inputs), noun)} ({size:,} bytes, with checksums in {FILES[0]})"


def _described(one: dict[str, Any]) -> str:
    facts = [amount(one["bytes"], "byte")] if "bytes" in one else []
    if isinstance(digest := one.get("xxh128"), str):
        facts.append(f"XXH128 {digest}")
    elif digest:
        facts.append(f"checksums in {FILES[0]}")
    if "commit" in one:
        facts.append(f"commit {one['commit']}, whose manifest has XXH128 {one['manifest_xxh128']}")
    name = f"the {one['kind']} {one['name']}" if "name" in one else f"a {one['kind']}"
    return f"{name} ({', '.join(facts)})" if facts else name


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("query_file", "query").replace("_", "-")
        if isinstance(value, dict):
            value = [value["name"]] if "xxh128" in value else [f"{x}={y}" for x, y in value.items()]
        if isinstance(value, bool):
            yield flag
        else:
            values = value if isinstance(value, list) else [value]
            yield " ".join(f"{flag} {shlex.quote(str(x).strip())}" for x in values)
