"""Columns that are put off: most of a short listing's, and those that an answer seldom needs."""

from postcrunch import model
from postcrunch.engine import selection
from postcrunch.engine.duplicates import EVIDENCE
from postcrunch.engine.identify import Json
from postcrunch.engine.plan import Plan
from postcrunch.engine.projection import Needs
from postcrunch.engine.tasks import Span, Task

SPANS_PER_POST = 2  # with fewer, so many would be read twice that nothing is gained


def late_columns(plan: Plan, needs: Needs, tasks: list[Task]) -> frozenset[str]:
    """Those that neither choose the posts that count nor put them in order.

    What is not a span is read whole at once, and so is all that Dask reads.
    """
    options = plan.options
    if len(plan.analyses) != 1 or options.pseudonymise or options.scheduler:
        return frozenset()
    if seldom := plan.analyses[0].seldom_needs():
        # It is the rows of tables that often need them, and those are not to be read twice.
        is_json = all(isinstance(x.layout, Json) for x in tasks if isinstance(x, Span))
        return seldom - selection.needs(options, needs)["posts"] if is_json else frozenset()
    rows, ordered_by = plan.analyses[0].shortlist()
    if not 0 < SPANS_PER_POST * rows <= sum(isinstance(task, Span) for task in tasks):
        return frozenset()
    early = EVIDENCE | ordered_by | {"id", "public"}
    early |= selection.needs(options, {"posts": early})["posts"]
    return needs["posts"].intersection(model.ASKABLE.names) - early
