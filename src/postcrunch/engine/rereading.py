"""Reading only the columns that a question needs, and more once the input turns out to need them.

Few inputs have delete notices, and fewer have copies that differ in what was asked.
"""

from collections.abc import Callable, Collection

from postcrunch.engine.execution import Execution
from postcrunch.engine.executors import Outcome
from postcrunch.engine.projection import Projection
from postcrunch.engine.tasks import Files, Span, Task, has_pipe
from postcrunch.sources.threads import in_order

# By the tables that have been met, and whether copies must be ranked.
Widening = Callable[[frozenset[str], bool], Projection]


class Rereading:
    """`triggers` are the tables whose rows can widen the projection, and `met` those known of.

    Spans lack the `late` columns of posts until they are read `whole`.
    """

    def __init__(
        self,
        run: Execution,
        widen: Widening,
        triggers: Collection[str],
        met: Collection[str],
        late: frozenset[str],
    ) -> None:
        self._late = late
        self._run, self._widen, self._triggers = run, widen, frozenset(triggers)
        self._met = set(self._triggers.intersection(met))
        self._read_with: dict[int, Projection] = {}
        self.outcomes: list[Outcome] = []

    def projection(self, ranking: bool = False) -> Projection:
        return self._widen(frozenset(self._met), ranking)

    def read(self, tasks: list[Task]) -> None:
        run = self._run
        self.outcomes = run.read(tasks, self._widen(self._triggers, True), self._perform)
        mine = {partition.name for outcome in self.outcomes for partition in outcome.kept}
        self._met |= self._triggers & set().union(*run.comm.allgather(mine))
        self.again(self.projection(), range(1 << 62))

    def _perform(self, task: Task) -> Outcome:
        """Unpacking a file again would cost far more than a few columns, and a pipe is gone."""
        projection = self.projection().without(self._late)
        if isinstance(task, Files):
            projection = self._widen(self._triggers, has_pipe([task]))
        outcome = self._run.perform(task, projection)
        self._read_with[task.number] = projection
        self._met.update(self._triggers.intersection(x.name for x in outcome.kept))
        return outcome

    def whole(self, numbers: Collection[int]) -> None:
        self._late = frozenset()
        self.again(self.projection(), numbers)

    def again(self, projection: Projection, numbers: Collection[int]) -> None:
        """Read these tasks once more, if they lack some of the projection."""
        projection = projection.without(self._late)

        def lacks(task: Task) -> bool:
            had = self._read_with.get(task.number, projection)
            return task.number in numbers and not had.covers(projection)

        def complete(outcome: Outcome) -> None:
            if isinstance(task := outcome.task, Span):
                task = task._replace(start=outcome.first, exact=True)
            outcome.kept = self._run.perform(task, projection).kept
            self._read_with[task.number] = projection

        if lacking := [outcome for outcome in self.outcomes if lacks(outcome.task)]:
            with self._run.profile.phase("read"):
                list(in_order(complete, lacking, self._run.budget.workers))
