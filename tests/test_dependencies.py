"""What is imported is declared, and not just brought along by another library."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
MODULES = {"scikit-learn": "sklearn", "pyshp": "shapefile", "backports.zstd": "backports"}
STANDARD = sys.stdlib_module_names | {"compression"}  # which Python 3.14 added
OURS = {"postcrunch", "benchmarks", "training", *(x.stem for x in ROOT.glob("tests/*.py"))}
# The package reads files of the first two, and calls a part of obstore that needs the third.
NEVER_IMPORTED = {"bm25s", "tzdata", "boto3"}


def declared(*extras):
    """The modules of the package's own dependencies, and of these extras."""
    lists = PROJECT["dependencies"], *(PROJECT["optional-dependencies"][x] for x in extras)
    names = (re.match(r"[\w.-]+", line)[0] for lines in lists for line in lines)
    return {MODULES.get(name, name.replace("-", "_")) for name in names}


def imported(folder):
    found = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {x.name for x in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.add(node.module)
    return {name.partition(".")[0] for name in found} - STANDARD - OURS


def test_the_package_imports_all_that_it_declares_and_no_more():
    assert imported("src") == declared("mpi", "dask", "remote") - NEVER_IMPORTED


@pytest.mark.parametrize(
    ("folder", "extras"),
    [
        ("tests", ["dev", "mpi", "dask", "remote"]),
        ("benchmarks", ["bench"]),
        ("scripts", ["atlas"]),
        ("training", ["train"]),
    ],
)
def test_the_other_folders_import_only_what_their_extras_declare(folder, extras):
    assert not imported(folder) - declared(*extras)
