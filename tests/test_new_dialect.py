"""The example in docs/new-dialect.md, installed as another package would be."""

import re
import tomllib
from pathlib import Path

from helpers import cli

from postcrunch.dialects.base import registered, usual_dialects

PAGE = (Path(__file__).parents[1] / "docs" / "new-dialect.md").read_text()
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL))


def installed(folder, module):
    [(group, points)] = tomllib.loads(BLOCKS["toml"])["project"]["entry-points"].items()
    (about := folder / "chirps-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: chirps\nVersion: 1.0\n")
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (about / "entry_points.txt").write_text("\n".join(lines))
    (folder / "chirps.py").write_text(module)
    (folder / "chirps.jsonl").write_text(BLOCKS["json"])
    return {"PYTHONPATH": str(folder)}


def test_the_documented_dialect(tmp_path):
    env = installed(tmp_path, BLOCKS["python"])
    done = cli("tags", tmp_path / "chirps.jsonl", "--format", "csv", env=env)
    assert done.stdout.decode() == BLOCKS["csv"]
    assert "3 read = 2 posts" in done.errors


def test_a_broken_dialect_is_named(tmp_path):
    done = cli("tags", tmp_path / "chirps.jsonl", env=installed(tmp_path, "1 / 0"), code=2)
    assert "the dialect chirps:DIALECT cannot be loaded" in done.errors


def test_the_usual_dialects_come_first_of_all():
    usual = usual_dialects()
    assert registered()[0][: len(usual)] == usual
