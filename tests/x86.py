"""The kernels' tests and the main job on emulated x86-64: `make test-x86`.

    python tests/x86.py FOLDER [PROCESSOR...]

FOLDER keeps an x86-64 Python, its wheels, and one kernel cache that the processors share.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import llvmlite.binding as llvm
from questions import collection

ROOT = Path(__file__).resolve().parents[1]
PYTHON = "{}.{}".format(*sys.version_info)
TEST_TOOLS = ["hypothesis", "pytest", "pytest-timeout"]
PROGRAMS = {
    "qemu-x86_64-static": "install Debian's or Ubuntu's qemu-user-static",
    "micromamba": "install it from conda-forge, which also has the x86-64 Python",
}
WITH_AVX2, WITHOUT_AVX2 = "Haswell-noTSX", "Nehalem"  # the latter has no carry-less multiply
DESCRIBE = """
import json, llvmlite.binding as x
print(json.dumps([x.get_process_triple(), x.get_host_cpu_name(), x.get_host_cpu_features()]))
"""
# DuckDB's wheel needs AVX2, and every command needs DuckDB. So commands always run on a processor
# that has it, with the kernels of the one that is described.
COMMAND_AS_DESCRIBED = """
import json, runpy, sys, llvmlite.binding as x
_, name, features = json.loads(sys.argv.pop(1))
x.get_host_cpu_name, x.get_host_cpu_features = lambda: name, lambda: features
runpy.run_module("postcrunch", run_name="__main__")
"""
# Emulated, compiling them all takes a quarter of an hour. These stand for the rest.
COMPILED_THERE = "split_rows", "find_ends", "_run"

TESTS = [
    *("test_scan.py", "test_tokens.py", "test_tagger.py", "test_tone.py", "test_entities.py"),
    *("test_counting.py", "test_grid_locate.py", "test_cells.py"),
    "test_any_csv.py::test_what_pythons_writer_wrote",
    "test_csv_damage.py::test_no_noise_costs_the_rows_after_it",
    "test_query.py::test_the_kernel_finds_what_a_regular_expression_does",
]
TIMED = "test_repetitive_text_takes_linear_time"
NEEDS_DUCKDB = "test_a_post_that_is_said_to_be_in_another_language_has_none"
MAPS = "--gazetteer sal.json --grid grid.json"
GENERATE = f"generate --posts 1000 --out tweets.json {MAPS}"
MAIN_JOB = "report tweets.json --gazetteer sal.json --only authors,places,travellers"
COMMANDS = [
    f"{MAIN_JOB} --format course --out OUT/course",
    f"report tweets.json mixed {MAPS} --out OUT/report",
    "posts mixed --query 'coffee OR #travel' --out OUT/posts.jsonl",
    "sentiment tweets.json --out OUT/sentiment.csv",
]
HERE = sys.executable, "-m", "postcrunch"


def run(*command, **how):
    return subprocess.run(list(map(str, command)), check=True, text=True, **how).stdout


def say(step):
    print(f"== {step}", flush=True)


def install_python(folder):
    prefix = folder / f"python{PYTHON}"
    if not (done := prefix / ".installed").exists():
        say(f"installing Python {PYTHON} for x86-64")
        shutil.rmtree(prefix, ignore_errors=True)
        channel = "--platform", "linux-64", "--override-channels", "--channel", "conda-forge"
        packages = f"python={PYTHON}", "sysroot_linux-64=2.28", "libstdcxx"
        env = os.environ | {"CONDA_OVERRIDE_GLIBC": "2.28"}
        run("micromamba", "create", "--yes", "--quiet", "-p", prefix, *channel, *packages, env=env)
        done.touch()
    return prefix


def pins_of(path):
    found = metadata.distributions(path=path)
    return {f"{x.name}=={x.version}" for x in found if x.name != "postcrunch"}


def install_wheels(folder):
    """In this environment's versions, which kernels' keys and the answers both depend on."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [*project["dependencies"], *TEST_TOOLS]
    site = folder / "site-packages"  # under any other name, Hypothesis would parse all of it
    pins, done = pins_of(sys.path), site / "wanted.txt"
    is_same = done.exists() and done.read_text() == repr((PYTHON, wanted))
    if not (is_same and pins_of([str(site)]) <= pins):
        say("installing the wheels for x86-64")
        shutil.rmtree(site, ignore_errors=True)
        (constraints := folder / "constraints.txt").write_text("\n".join(sorted(pins)))
        tags = "manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 29))
        how = "--quiet", "--only-binary=:all:", *(f"--platform={x}_x86_64" for x in tags)
        run(sys.executable, "-m", "pip", "install", *how, "-t", site, "-c", constraints, *wanted)
        done.write_text(repr((PYTHON, wanted)))
    (own := site / "postcrunch-0.dist-info").mkdir(exist_ok=True)
    for name in ("METADATA", "entry_points.txt"):
        (own / name).write_text(metadata.distribution("postcrunch").read_text(name), "utf-8")
    return site


def write_launcher(folder, prefix, site, processor):
    """A script to use as `python`. It is `sys.executable` too, so children are emulated as well."""
    launcher = folder / processor
    settings = {
        "LD_LIBRARY_PATH": prefix / "lib",
        "PYTHONHOME": prefix,
        "PYTHONEXECUTABLE": launcher,
        "PYTHONPATH": f"{ROOT / 'src'}:{site}",
        "POSTCRUNCH_CACHE": folder / "cache",
        # Under QEMU 7.2, NumPy's AVX2 argsort leaves nine numbers out of order. Without that code
        # postcrunch warns of a processor with no AVX2, but its kernels still use it.
        "NPY_DISABLE_CPU_FEATURES": "X86_V3 AVX2",
    }
    # QEMU would warn of each feature of a Haswell that only an operating system uses.
    model = f"{processor},-pcid,-x2apic,-tsc-deadline,-invpcid"
    words = ["qemu-x86_64-static", "-cpu", model, "-L", f"{prefix}/x86_64-conda-linux-gnu/sysroot"]
    words += (x for name, value in settings.items() for x in ("-E", f"{name}={value}"))
    words.append(f"{prefix}/bin/python{PYTHON}")
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def instructions(path):
    sections = llvm.ObjectFileRef.from_data(path.read_bytes()[32:]).sections()  # after its digest
    return [x.data() for x in sections if x.is_text()]


def fill_cache(cache, python, described):
    """New kernels are compiled here, and some again by `python`, which must make the same."""
    earlier, env = set(cache.glob("*.o")), os.environ | {"POSTCRUNCH_CACHE": str(cache)}
    run(sys.executable, ROOT / "tests/cross.py", described, env=env)
    everything = set(cache.glob("*.o"))
    chosen = [x for x in everything - earlier if x.name.partition("-")[0] in COMPILED_THERE]
    if not chosen:
        return
    made_here = list(map(instructions, chosen))
    assert all(map(any, made_here))
    for path in chosen:
        path.unlink()
    run(python, "-m", "postcrunch.native.precompile")
    assert set(cache.glob("*.o")) == everything, (
        "the emulated Python has other keys for its kernels"
    )
    for path, code in zip(chosen, made_here, strict=True):
        if instructions(path) != code:
            path.unlink()  # or the next run would not look again
            sys.exit(f"the emulated Python compiles {path.name} differently")
    say(f"the emulated Python compiled {len(chosen)} of them to the same instructions")


def run_tests(python, has_duckdb):
    chosen = "-k", f"not {TIMED}" if has_duckdb else f"not {TIMED} and not {NEEDS_DUCKDB}"
    how = "-p", "no:browsers", "-p", "no:cacheprovider", "--timeout=0", "--durations=5"
    run(python, "-m", "pytest", *how, *chosen, *(f"tests/{x}" for x in TESTS), cwd=ROOT)


def write_inputs(work):
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    collection(work / "mixed")
    run(*HERE, *GENERATE.split(), cwd=work)
    for path in work.rglob("*"):
        os.utime(path, (0, 0))  # or it would be taken as still growing


def answers(work, name, *program):
    """Each file that the commands write. They are left in a folder of this name."""
    (work / "OUT").mkdir()
    for command in COMMANDS:
        run(*program, *shlex.split(command), cwd=work)
    out = (work / "OUT").rename(work / name)
    return {str(x.relative_to(out)): x.read_bytes() for x in out.rglob("*") if x.is_file()}


def main(folder, processors):
    if missing := [f"{x} is missing: {how}" for x, how in PROGRAMS.items() if not shutil.which(x)]:
        sys.exit("\n".join(missing))
    (cache := folder / "cache").mkdir(parents=True, exist_ok=True)
    prefix, site = install_python(folder), install_wheels(folder)
    pythons = {x: write_launcher(folder, prefix, site, x) for x in (WITH_AVX2, *processors)}
    say("the commands on this machine")
    write_inputs(work := folder / "work")
    expected = answers(work, "here", *HERE)
    descriptions = {x: run(pythons[x], "-c", DESCRIBE, stdout=subprocess.PIPE) for x in processors}
    for processor, described in descriptions.items():
        say(f"{processor}: compiling the kernels")
        fill_cache(cache, pythons[processor], described)
    for processor, described in descriptions.items():
        say(f"{processor}: the commands")
        found = answers(work, processor, pythons[WITH_AVX2], "-c", COMMAND_AS_DESCRIBED, described)
        differing = [x for x in expected | found if expected.get(x) != found.get(x)]
        assert found and not differing, f"in {work}, these differ: {differing}"
        say(f"{processor}: all {len(found)} files have the same bytes; now the tests")
        run_tests(pythons[processor], has_duckdb=json.loads(described)[2]["avx2"])


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:] or [WITHOUT_AVX2, WITH_AVX2])
    except subprocess.CalledProcessError as error:
        sys.exit(f"{shlex.join(error.cmd)[:200]} ended with {error.returncode}")
