"""Machine code on disk, under a name that changes with anything that went into it."""

import contextlib
import functools
import hashlib
import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from postcrunch import system
from postcrunch.native.fingerprint import fingerprint
from postcrunch.native.target import Kinds

_precompiling: list[Path] = []


def machine_code(function: Callable[..., int], kinds: Kinds) -> bytes:
    """A run that misses one of our kernels has the rest compiled too, for the next question."""
    path = _path_of(function, kinds)
    if code := _stored(path):
        return code
    _announce()
    if function.__module__.startswith("postcrunch.") and not _precompiling:
        with contextlib.suppress(OSError):
            _precompile(path.with_suffix(".missed"))
    return compiled(function, kinds)


def compiled(function: Callable[..., int], kinds: Kinds) -> bytes:
    path = _path_of(function, kinds)
    if code := _stored(path):
        return code
    from postcrunch.native.compiler import compile_object

    code = compile_object(function, kinds)
    with contextlib.suppress(OSError):  # without a cache, each run compiles again
        _keep(path, hashlib.sha256(code).digest() + code)
    return code


@contextlib.contextmanager
def turn_to_precompile() -> Iterator[None]:
    """Each first question starts a process for it. At once, all would compile the same kernels."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # a folder with no locks
            _folder().mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((_folder() / "precompile.lock").open("ab"))
            while not system.try_lock(lock):
                time.sleep(0.5)
        yield


def _path_of(function: Callable[..., int], kinds: Kinds) -> Path:
    return _folder() / f"{function.__name__}-{fingerprint(function, kinds)[:24]}.o"


def _stored(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def _precompile(claim: Path) -> None:
    """Of the ranks that miss the same kernel, only the one that makes the `claim` starts this."""
    import subprocess

    _precompiling.append(claim)
    claim.parent.mkdir(parents=True, exist_ok=True)
    claim.touch(exist_ok=False)
    command, none = [sys.executable, "-Pm", "postcrunch.native.precompile"], subprocess.DEVNULL
    child = subprocess.Popen(command, stdin=none, stdout=none, stderr=none)
    threading.Thread(target=child.wait, daemon=True).start()


def _keep(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    Path(file.name).chmod(0o644)
    Path(file.name).replace(path)  # atomic, so ranks that share the folder need no lock


def _folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("POSTCRUNCH_CACHE") or user_cache_path("postcrunch"))


@functools.cache
def _announce() -> None:
    logging.getLogger("postcrunch").warning(
        "compiling kernels for this processor; each is compiled once, and kept in %s",
        _folder(),
        extra={"plain": True},
    )
