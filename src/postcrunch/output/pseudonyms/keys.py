"""A key, and the pseudonym that it gives a name."""

import base64
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from postcrunch.errors import InputError
from postcrunch.model.identity import fold

MIN_KEY_BYTES = 16
Naming = Callable[[str], str]


def read_key(path: str | os.PathLike[str] | None) -> bytes:
    """With no file, a key that nobody keeps."""
    if path is None:
        return os.urandom(32)
    try:
        key = Path(path).read_bytes().strip()
    except OSError as error:
        raise InputError(f"cannot read the key file {path}: {error.strerror}") from error
    if len(key) < MIN_KEY_BYTES:
        raise InputError(f"{path} is too short for a key: it needs {MIN_KEY_BYTES} random bytes")
    return key


def naming(key: bytes) -> Naming:
    secret = hashlib.blake2b(key).digest()

    @functools.lru_cache(1 << 16)
    def pseudonym(name: str) -> str:
        """Fifteen letters and digits, so that it is still a valid handle."""
        folded = fold(name).encode(errors="replace")
        digest = hashlib.blake2b(folded, key=secret, digest_size=10).digest()
        return "p" + base64.b32encode(digest).decode().lower()[:14]

    return pseudonym
