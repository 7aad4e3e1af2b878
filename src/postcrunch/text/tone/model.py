"""The trained model of tone."""

from pathlib import Path
from typing import NamedTuple

from postcrunch.native import Int64s
from postcrunch.text.array_file import read_arrays, write_arrays
from postcrunch.text.tone.network import Network
from postcrunch.text.tone.pieces import Signs

PATH = Path(__file__).with_name("tone.model")
UNIT_BITS = 26  # the network's log odds are in steps of two to the minus this


class Model(NamedTuple):
    hashes: Int64s  # of the words, by row
    languages: Signs
    network: Network

    def save(self, path: Path) -> None:
        write_arrays(path, [self.hashes, self.languages, *self.network])


def load_model() -> Model:
    hashes, languages, *network = read_arrays(PATH, 2 + len(Network._fields))
    return Model(hashes, languages, Network(*network))
