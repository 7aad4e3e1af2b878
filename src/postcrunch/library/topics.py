"""Keeping a store's topics in step with its posts, after an ingest."""

from postcrunch.analyses.trends import layout
from postcrunch.analyses.trends.aliases import Aliases
from postcrunch.analyses.trends.analysis import NEEDS
from postcrunch.engine.communicator import communicator
from postcrunch.engine.execution import executing
from postcrunch.engine.loading import load
from postcrunch.engine.plan import Plan
from postcrunch.options.shared import Options
from postcrunch.store import Store


def update_topics(folder: str, like: Options, tag_new_posts: bool) -> None:
    """Deleted posts leave the topics even if no new ones are to be tagged."""
    with Store.reading(folder) as store:
        if not communicator().broadcast(tag_new_posts or layout.is_out_of_date(store)):
            return
    with executing(Plan((folder,), like.resources_only())) as run:
        run.db.once(lambda: run.cleanup.enter_context(Store.writing(folder)))
        db = load(run, NEEDS if tag_new_posts else {})
        assert db.store
        layout.update(db, db.store, tag_new_posts)
        if tag_new_posts:
            Aliases(db)  # into the cache
