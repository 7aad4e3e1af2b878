"""Each processor gets the instructions that suit it, and never one that it lacks."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import llvmlite.binding as llvm
import numpy as np
import pytest

from postcrunch.model import sql
from postcrunch.native import cache, fingerprint, target

X86 = "x86_64-unknown-linux-gnu"
# The scan's hot loop, then the primitives that the kernels of CSV and of strings add to it.
LISTING = """
import json, sys
from cross import pretend
from postcrunch.native import compiler, target
from postcrunch.native.primitives import byte_mask, is_ascii
from postcrunch.scan.marks import mark_strip
from postcrunch.scan.syntax import STRING_STOPS, find

def steps(data, cursor, ragged):
    found = mark_strip(data, (cursor, ragged)) + find(data, 0, STRING_STOPS)
    return found + byte_mask(data, 64, len(cursor)) + is_ascii(data, 128)

def listing(processor):
    pretend(*processor)
    return target.target_machine().emit_assembly(compiler.optimised(steps, ("B", "q", "B")))

print(json.dumps(list(map(listing, json.loads(sys.argv[1])))))
"""
AVX512 = r"%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23]\d)|vpternlog"
AVX = rf"\tv\w+\t|%ymm|{AVX512}"
BMI = r"\t(andn|bls[ir]|bzhi|[lt]zcnt|s[ah][lr]x|rorx|mulx)[lq]\t"
LANE_BY_LANE = r"pextr|pinsr|pblendvb|phminposuw"


def listings(processors, **env):
    done = subprocess.run(
        [sys.executable, "-c", LISTING, json.dumps([(X86, *x) for x in processors])],
        cwd=Path(__file__).parent,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "0"} | env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def count(pattern, listing):
    return len(re.findall(pattern, listing))


def hot_loop(listing):
    [loop] = [x for x in re.split(r"\n\.LBB|\n\tj", listing) if "prefetch" in x]
    return loop


@pytest.mark.slow
def test_masks_are_compares_and_movemasks_and_quotes_are_multiplied():
    usual = {"pclmul": True}
    withheld = usual | {"avx512f": False, "avx512vl": True, "avx512bw": True, "gfni": True}
    haswell, skylake, virtual = listings(
        [("haswell", usual), ("skylake-avx512", usual), ("sapphirerapids", withheld)]
    )
    for listing in haswell, skylake, virtual:
        assert count("vpclmulqdq", hot_loop(listing)) == 1
        assert not count(LANE_BY_LANE, listing)
    for listing in haswell, virtual:
        assert count("vpmovmskb\t%ymm", hot_loop(listing)) == 3 * 2  # masks, and halves of a block
        assert count("vpcmpeqb\t.*%ymm", hot_loop(listing)) <= 8 * 2
        assert not count(AVX512, listing)
    assert 0 < count("vpcmpeqb\t.*%zmm.*%k", hot_loop(skylake)) <= 8
    assert "movmsk" not in hot_loop(skylake)


@pytest.mark.slow
def test_no_name_or_setting_brings_an_instruction_that_the_processor_lacks(tmp_path):
    withheld = dict.fromkeys(("avx", "pclmul", "bmi", "bmi2", "lzcnt"), False) | {"vaes": True}
    asked = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": "+avx512bw,+pclmul"}
    processors = [("x86-64", {}), ("sapphirerapids", withheld)]
    for listing in listings(processors, **asked, NUMBA_CACHE_DIR=str(tmp_path)):
        assert count("\tpmovmskb", hot_loop(listing)) == 3 * 4
        assert not count(f"{AVX}|{BMI}|pclmul|{LANE_BY_LANE}", listing)
    assert not any(tmp_path.iterdir())  # Numba's own cache, which goes by those settings


def test_unlike_nodes_that_share_a_cache_each_get_their_own_code(tmp_path, monkeypatch):
    nodes = [
        (X86, "znver4", {"avx2": True, "avx512f": True}),  # the login node, which warms it
        (X86, "znver4", {"avx2": True, "avx512f": False}),
        (X86, "znver3", {"avx2": True, "avx512f": False}),
        (X86, "generic", {}),
        ("aarch64-unknown-linux-gnu", "generic", {}),
    ]
    compiled_on = []

    def compile_object(function, kinds):
        compiled_on.append(node)
        return repr(node).encode()

    compiler = SimpleNamespace(compile_object=compile_object)
    monkeypatch.setitem(sys.modules, "postcrunch.native.compiler", compiler)
    monkeypatch.setenv("POSTCRUNCH_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")  # as sites advise for a shared cache
    monkeypatch.setattr(llvm, "get_process_triple", lambda: node[0])
    monkeypatch.setattr(llvm, "get_host_cpu_name", lambda: node[1])
    monkeypatch.setattr(llvm, "get_host_cpu_features", lambda: node[2])
    # Each node is a process of its own, which remembers nothing of another.
    monkeypatch.setattr(fingerprint, "processor", target.processor.__wrapped__)
    monkeypatch.setattr(fingerprint, "_toolchain", fingerprint._toolchain.__wrapped__)
    for node in nodes * 2:
        assert cache.compiled(lambda: 0, ()) == repr(node).encode()
    assert compiled_on == nodes


@pytest.mark.parametrize(
    ("lacking", "is_told"), [(["X86_V3", "X86_V4"], True), (["AVX2"], True), (["X86_V4"], False)]
)
def test_a_processor_that_is_too_old_for_duckdb_is_told(monkeypatch, caplog, lacking, is_told):
    monkeypatch.setattr(np, "show_config", lambda _: {"SIMD Extensions": {"not found": lacking}})
    sql._warn_of_old_processor()
    assert ("no AVX2" in caplog.text) == is_told
