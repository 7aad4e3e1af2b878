"""Finding the tones of a store's new posts, after an ingest."""

from postcrunch.engine.execution import executing
from postcrunch.engine.loading import load
from postcrunch.engine.plan import Plan
from postcrunch.model.tones import SCORE
from postcrunch.options.shared import Options


def update_tones(folder: str, like: Options) -> None:
    """Asking for them is what makes a store keep them."""
    with executing(Plan((folder,), like.resources_only())) as run:
        load(run, {"posts": frozenset({SCORE})})
