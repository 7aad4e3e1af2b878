"""A kernel is compiled again after any edit that it depends on, and after no other."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import postcrunch
from postcrunch.native import fingerprint
from postcrunch.native.cache import turn_to_precompile

pytestmark = pytest.mark.slow

PACKAGE = Path(postcrunch.__file__).parent
# Each kernel gives 1, and reaches that 1 in its own way. The edit turns each ONE into 2.
OTHER = """
from postcrunch.native import inline
CONSTANT, PASSED = ONE, ONE
@inline
def one(): return ONE
"""
KERNELS = """
import collections, enum, json, sys
import numpy as np
import other
from postcrunch.native import helper, inline, kernel

BYTES, INNER, SCALAR = bytes([ONE]), ONE, np.int16(ONE)
TABLES = (np.array([0] * 1000 + [ONE] + [0] * 1000), 0)
Pair = collections.namedtuple("Pair", "left right" if ONE == 1 else "right left")
PAIR = Pair(1, 2)
class Level(enum.IntEnum): LOW = ONE

@helper
def plain(): return ONE
@inline
def nested(): return ONE
@inline
def defaulted(value=ONE): return value
@inline
def read(module): return module.PASSED
def closing_over(value):
    @inline
    def closed(): return value
    return closed
closed = closing_over(ONE)

def by_helper(): return plain()
def by_module_function(): return other.one()
def by_module_constant(): return other.CONSTANT
def by_passed_module(): return read(other)
def by_closure(): return closed()
def by_default(): return defaulted()
def by_inner_function():
    def inner(): return nested() * INNER // INNER
    return inner()
def by_tuple(): return TABLES[0][1000]
def by_field(): return PAIR.left
def by_bytes(): return BYTES[0]
def by_scalar(): return SCALAR
def by_enum(): return Level.LOW.value

def taking_an_argument(function):
    inline(function)
    return kernel(lambda _: function())
found = {x: taking_an_argument(f)(0) for x, f in list(globals().items()) if x.startswith("by_")}
print(json.dumps([found, "numba" in sys.modules]))
"""
BITS = """
from postcrunch.native import kernel
from postcrunch.native.primitives import count_bits
print(kernel(lambda bits: count_bits(bits))(8))
"""
KEY = """
from postcrunch.native import fingerprint, inline
{}
print(fingerprint.fingerprint(lambda _: 0, ("",)))
"""


def run(folder, code, **env):
    """Modules in `folder` come first, and have no bytecode that could hide an edit."""
    path = os.pathsep.join([str(folder), str(PACKAGE.parent)])
    settings = {"POSTCRUNCH_CACHE": str(folder / "cache"), "NUMBA_BOUNDSCHECK": "0"}
    env = os.environ | settings | {"PYTHONPATH": path} | env
    done = subprocess.run([sys.executable, "-Bc", code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_edit_reaches_the_kernel_however_the_kernel_reaches_it(tmp_path):
    def results(one, heading=""):
        for name, text in (("other.py", OTHER), ("scratch.py", KERNELS)):
            (tmp_path / name).write_text(heading + text.replace("ONE", one))
        return json.loads(run(tmp_path, "import scratch"))

    ways = re.findall(r"def (by_\w+)", KERNELS)
    assert results("1") == [dict.fromkeys(ways, 1), True]
    assert results("1", "# a comment moves every line\n") == [dict.fromkeys(ways, 1), False]
    assert results("2") == [dict.fromkeys(ways, 2), True]


def test_an_edited_lowering_reaches_the_kernel(tmp_path):
    native = shutil.copytree(PACKAGE / "native", tmp_path / "postcrunch/native")
    shutil.copytree(PACKAGE / "system", tmp_path / "postcrunch/system")
    (tmp_path / "postcrunch/__init__.py").touch()
    assert run(tmp_path, BITS) == "1"
    lowering = native / "lowering.py"
    lowering.write_text(
        lowering.read_text().replace("ctpop(*call.values", "cttz(*call.values, I1(0)")
    )
    assert run(tmp_path, BITS) == "3"


def test_the_key_follows_the_tools_their_settings_and_the_processor(tmp_path):
    def key(change="", **env):
        return run(tmp_path, KEY.format(change), **env)

    usual = key()
    assert key(NUMBA_NUM_THREADS="1") == usual
    assert key(NUMBA_OPT="1") != usual
    assert key("fingerprint.processor = lambda: ('other', 'other', '')") != usual
    (tmp_path / "numba").mkdir()
    (tmp_path / "numba/__init__.py").touch()
    (tmp_path / "numba/_version.py").write_text("version = '99'")
    assert key() != usual


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f = inline(lambda: 1)", "f = helper(lambda: 1)"),
        ("f = inline(lambda a, b: a)", "f = inline(lambda b, a: b)"),
        ("f = inline(lambda *, a=1: a)", "f = inline(lambda *, a=2: a)"),
        ("f = (inline(lambda: 1),)", "f = (inline(lambda: 2),)"),
        ("f = inline(lambda a: a in {1, 2})", "f = inline(lambda a: a in {1, 3})"),
        ("f = np.zeros((2, 3))", "f = np.zeros((3, 2))"),
        ("f = np.int32", "f = np.int64"),
        ("f = np.dtype('i4')", "f = np.dtype('i8')"),
        ("f = 'a'", "f = 'b'"),
        ("f = 1", "f = True"),
        ("f = 0.0", "f = -0.0"),
    ],
)
def test_the_key_tells_apart(before, after):
    def key(definition):
        imports = "import numpy as np; from postcrunch.native import helper, inline"
        exec(f"{imports}\n{definition}\ndef use(): return f", space := {"__name__": "scratch"})
        return fingerprint.fingerprint(space["use"], ())

    assert key(before) == key(before) != key(after)


def test_one_file_imports_numba():
    importing = re.compile(r"^\s*(from|import) numba\b", re.MULTILINE)
    files = [x.name for x in PACKAGE.rglob("*.py") if importing.search(x.read_text("utf-8"))]
    assert files == ["numba_bridge.py"]


def test_one_process_at_a_time_compiles_in_advance(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTCRUNCH_CACHE", str(tmp_path / "new"))
    has_turn = threading.Event()

    def second():
        with turn_to_precompile():
            has_turn.set()

    with turn_to_precompile():
        threading.Thread(target=second).start()
        assert not has_turn.wait(0.1)
    assert has_turn.wait(30)
