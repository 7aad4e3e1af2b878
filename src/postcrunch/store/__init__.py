"""The model on disk: immutable Parquet parts under one manifest. See docs/store.md."""

from postcrunch.store.folder import Store, is_store
from postcrunch.store.manifest import Manifest, Part, SourceState

__all__ = ["Manifest", "Part", "SourceState", "Store", "is_store"]
