"""Keyed hashes in the place of ids and handles, wherever in an answer they stand."""

from postcrunch.output.pseudonyms.answers import Pseudonyms
from postcrunch.output.pseudonyms.keys import read_key

__all__ = ["Pseudonyms", "read_key"]
