"""Groups side by side: `--group` and `--group-by`, for any analysis that counts posts."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple

import pyarrow as pa

from postcrunch import model
from postcrunch.analyses.base import Analysis, Result, of_posts
from postcrunch.analyses.people import MENTIONED
from postcrunch.analyses.post_counts import count_posts
from postcrunch.engine import selection
from postcrunch.engine.exchange import GROUP
from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError, LimitError
from postcrunch.model import kept, sql
from postcrunch.model.roles import ROLES, Role
from postcrunch.native.arrays import strings, to_numpy, whole
from postcrunch.options.conditions import Condition, all_of
from postcrunch.options.declaration import Option
from postcrunch.options.query import conditions_of
from postcrunch.output.notes import Note, as_note
from postcrunch.output.readable import agreeing

MOST_NAMED, MOST_IN_TURN = 100, 1000
MOST_FROM_POSTINGS = 8  # groups, for each of which a server looks up every post
ALIASES = {"lang": "langs", "tag": "tags", "mention": "mentions", "author": "author_handle"}
# Of each list of structs, the field whose values are the groups.
_ITEMS = {"mentions": "handle", "links": "url", "media": "type"}
_SIGNS = {"mentions": "@", "tags": "#"}


class Groups(NamedTuple):
    """A group's number is its place in the answer, from 0. Every rank has them all."""

    names: pa.Array
    members: str  # a query for each post once for each of its groups, whose number is in GROUP
    notes: list[str]
    tests: Sequence[str] = ()  # for being in each, where a server may count them from postings


@dataclass(frozen=True, kw_only=True)
class Counting(Analysis):
    """Its `answer` knows nothing of groups: it is asked again for each, with `posts` narrowed."""

    # Or it is asked once, and gives rows with GROUP: `db.aggregate` and `db.first` see to that.
    groups_at_once: ClassVar[bool] = False
    group: Annotated[
        Mapping[str, str],
        Option("Answer for the posts of this query apart.", "NAME=QUERY", example="hot=coffee"),
    ] = field(default_factory=dict)
    group_by: Annotated[
        str | None,
        Option("Answer for each value of this column apart.", "COLUMN", example="kind"),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.group and self.group_by is not None:
            raise InputError("give either --group or --group-by")
        if len(self.group or ()) > MOST_NAMED or not all(map(str.strip, self.group or ())):
            raise InputError(f"--group takes up to {MOST_NAMED} groups, each as NAME=QUERY")
        if self.group_by is not None and not kept.is_name(self.group_by):
            raise InputError("--group-by takes the name of a column")
        self.conditions()  # a mistake is refused before the sources are read

    @property
    def is_grouped(self) -> bool:
        return bool(self.group or self.group_by)

    def conditions(self) -> list[Condition]:
        return [all_of(conditions_of(x, f"--group {y}")) for y, x in (self.group or {}).items()]

    @functools.cached_property
    def _column(self) -> str:
        """The model's, or else the user's own."""
        assert self.group_by
        return kept.column_called(ALIASES.get(self.group_by.lower(), self.group_by))

    def all_needs(self) -> Needs:
        by = of_posts(*{self._column} - {"platform"}) if self.group_by else {}
        return combined(self.needs(), by, selection.needs_of(self.conditions()))

    def all_roles(self) -> Mapping[str, Role]:
        """A column of the user's own has no role, and so is hashed."""
        roles = super().all_roles()
        if not self.group_by:
            return {**roles, "group": Role.HARMLESS} if self.group else roles
        path = ".".join([self._column, *filter(None, [_ITEMS.get(self._column)])])
        role = ROLES["posts"].get(path)
        # With no row to say what kind of place a name is, it may be a home.
        if role is None or role in (Role.PLACE, Role.PROFILE):
            return roles
        return {**roles, "group": role}

    def groups(self, db: Tables, posts: str = "ungrouped") -> Groups:
        """Their members are among `posts`. A column's values are always those of the period."""
        if self.group_by:
            return _by_value(db, self.group_by, posts, self._column)
        tests = [selection.test_of(db, x) for x in self.conditions()]
        numbers = ", ".join(f"if({test}, {number}, null)" for number, test in enumerate(tests))
        each = f"select *, unnest([{numbers}]) as {GROUP} from {posts}"
        members = f"from ({each} where ({') or ('.join(tests)})) where {GROUP} not null"
        return Groups(strings(self.group), members, [])

    def limited(self, groups: Groups) -> Groups:
        """For an answer that costs much for each group."""
        if len(groups.names) > MOST_IN_TURN:
            raise LimitError(
                f"{self.name} takes up to {MOST_IN_TURN:,} groups, and {self.group_by} has "
                f"{len(groups.names):,} values. `count` lists them, and --query chooses some"
            )
        return groups

    def sought_by(self, groups: Groups) -> list[frozenset[str]]:
        """What each group's query looks for, or the tag or mention that it is of."""
        if not self.group_by:
            return [x.sought for x in self.conditions()]
        sign = _SIGNS.get(self._column)
        return [frozenset([sign + x] if sign else []) for x in groups.names.to_pylist()]

    def result(self, db: Tables) -> Result:
        if not self.is_grouped:
            return self.answer(db)
        groups = self.groups(db)
        found = self._at_once(db, groups) if self.groups_at_once else self._in_turn(db, groups)
        return found._replace(notes=[*groups.notes, *found.notes])

    def answer_groups(self, db: Tables, groups: Groups) -> Result:
        """For one that has `groups_at_once`."""
        return self.answer(db)

    def _at_once(self, db: Tables, groups: Groups) -> Result:
        with db.narrowed(groups.members, by_group=True, group_tests=groups.tests):
            result = self.answer_groups(db, groups)
            rows = db.held(result.rows)
        schema = rows.schema.remove(at := rows.schema.get_field_index(GROUP))

        def named(batch: pa.RecordBatch) -> pa.RecordBatch:
            return batch.remove_column(at).add_column(0, "group", groups.names.take(batch[at]))

        return result._replace(rows=_reader(schema, map(named, rows)))

    def _in_turn(self, db: Tables, groups: Groups) -> Result:
        self.limited(groups)
        # In order, so that a group's query skips the rows of the others.
        members = db.materialized(f"from ({groups.members}) order by {GROUP}")
        names, results, held = groups.names.to_pylist(), [], []
        for number in range(max(len(names), 1)):  # with no group, for the answer's columns
            posts = f"select * exclude ({GROUP}) from {members} where {GROUP} = {number}"
            with db.narrowed(posts):
                results.append(self.answer(db))
                held.append(db.held(results[-1].rows))

        def batches() -> Iterator[pa.RecordBatch]:
            for number, rows in enumerate(held):
                for batch in filter(len, rows):
                    yield batch.add_column(0, "group", pa.repeat(groups.names[number], len(batch)))

        def noted(of: Callable[[Result], Sequence[str | Note]]) -> list[Note]:
            each = zip(names, results, strict=False)
            return [as_note(x)._replace(group=name) for name, one in each for x in of(one)]

        notes, personal = noted(lambda x: x.notes), noted(lambda x: x.personal_notes)
        if self.group_by:  # a value may name someone
            notes, personal = [], notes + personal
        drawn = [x.shapes for x in results if x.shapes]

        def shapes(cells: Sequence[str]) -> dict[str, Any]:
            return {name: shape for of_one in drawn for name, shape in of_one(cells).items()}

        asides = {"groups": [x.asides for x in results if x.ranked]}
        rows = _reader(held[0].schema, batches())
        sizes = [x.ranked for x in results if isinstance(x.ranked, int)]
        found = Result(rows, notes, personal, shapes=shapes if drawn else None, asides=asides)
        return found._replace(ranked=list(filter(None, sizes)) if sizes else None)


def _reader(schema: pa.Schema, batches: Any) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(
        schema.insert(0, pa.field("group", model.TEXT)), batches
    )


def _typed(db: Tables, column: str) -> tuple[str, str]:
    """As the run spells it, and its SQL type."""
    if not column.startswith(kept.KEPT):
        return column, sql.type_of(model.ASKABLE.field(column).type)
    name = kept.spelling_among(db.own_types, column.removeprefix(kept.KEPT))
    return kept.KEPT + name, db.own_types.get(name, "")


def _values_of(column: str, kind: str) -> tuple[str, str]:
    """SQL for a post's value in a column, or each distinct item of a list; and for having any."""
    values = sql.name(column)
    if column in _ITEMS:
        values = f"list_transform({values}, lambda one: one.{_ITEMS[column]})"
    if column == "mentions":
        values = MENTIONED
    if kind.endswith("[]"):
        items = f"list_filter(list_distinct({values}), lambda one: one::varchar <> '')"
        return f"unnest({items})", f"len({items}) > 0"
    return values, f"{values}::varchar <> ''" if kind == kept.TEXT else f"{values} not null"


def _by_value(db: Tables, name: str, posts: str, column: str) -> Groups:
    column, kind = _typed(db, column)
    values, has_any = _values_of(column, kind)
    counted, each = (
        f"(select *, {values} as group_value from {x} where {has_any})" for x in ("posts", posts)
    )
    counts = db.broadcast(f"from {count_posts(db, counted, 'group_value')}")
    order = "by_number(group_value::varchar), " * model.is_id(name) + "group_value"
    ranked = db.materialized(f"""
        select group_value, posts, row_number() over (order by posts desc, {order}) - 1 as {GROUP}
        from {counts}""")
    names, sizes = db.table(f"select group_value::varchar, posts from {ranked} order by {GROUP}")
    if kind.endswith("[]"):  # a post may be in several groups
        [lacking] = db.total(f"select count(*) from posts where ({has_any}) is not true")
    else:
        lacking = db.count("posts") - int(to_numpy(sizes).sum())
    fact = agreeing(lacking, "post/posts has/have no {}, and is/are in no group").format(name)
    notes = [fact] * bool(lacking)
    numbers = f"(select group_value, {GROUP} from {ranked})"
    members = f"select * exclude (group_value) from {each} join {numbers} using (group_value)"
    is_few_texts = kind == kept.TEXT and len(names) <= MOST_FROM_POSTINGS
    tests = [f"{values} = {sql.literal(x)}" for x in names.to_pylist()] if is_few_texts else ()
    return Groups(whole(names), members, notes, tests)
