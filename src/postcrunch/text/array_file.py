"""A model's file: NumPy arrays one after another, with nothing pickled."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def write_arrays(path: Path, arrays: Iterable[NDArray[Any]]) -> None:
    with path.open("wb") as file:
        for array in arrays:
            np.save(file, array, allow_pickle=False)


def read_arrays(path: Path, count: int) -> list[NDArray[Any]]:
    with path.open("rb") as file:
        return [np.load(file, allow_pickle=False) for _ in range(count)]
