"""The user's own columns in a run: which there are, and their types."""

from collections.abc import Iterable, Sequence

from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import kept
from postcrunch.model.identity import fold
from postcrunch.store import Store


def names_for(given: Iterable[str], stores: Sequence[Store]) -> tuple[str, ...]:
    """What a store keeps comes along without being named."""
    names: dict[str, str] = {}  # SQL does not tell them apart by case
    for name in (x for store in stores for x in store.manifest.kept):
        names.setdefault(fold(kept.outside(name)), name)
    for name in given:
        if (first := names.setdefault(fold(kept.outside(name)), name)) != name:
            raise InputError(f'--keep: "{name}" would share a column with "{first}", which is kept')
    return tuple(names.values())


def needs_of(names: Iterable[str]) -> Needs:
    return {"posts": frozenset(kept.KEPT + name for name in names)}


def named_in(needs: Needs, names: Iterable[str]) -> Needs:
    """With these columns in the place of the wish for all of them."""
    return combined({**needs, "posts": needs["posts"] - {kept.KEPT}}, needs_of(names))


def types_of(
    db: Tables, names: Iterable[str], rows: str, stored: kept.Types | None = None
) -> kept.Types:
    """By the spelled values of these rows. A column that has no value anywhere is left out."""
    types = {}
    for name in names:
        values = f"select distinct {kept.inside(name)} as x from {rows} where x not null"
        kinds = db.rows(
            "from " + db.broadcast(f"select distinct {kept.kind_of('x')} from ({values})")
        )
        if (before := (stored or {}).get(name)) or kinds:
            types[name] = kept.type_for((kind for (kind,) in kinds), before)
    return types


def not_found(name: str) -> str:
    return f'--keep: no post has a value under "{name}"'


def check_found(names: Iterable[str], types: kept.Types, in_a_store: bool = False) -> None:
    for name in names:
        if name not in types:
            advice = " in the store: add it with `ingest --refresh --keep`" * in_a_store
            raise InputError(not_found(name) + advice)


def typed(posts: str, types: kept.Types) -> str:
    """The same posts, whose spelled values have these types."""
    cast = (f"{kept.typed(kept.inside(x), kind)} as {kept.inside(x)}" for x, kind in types.items())
    return f"(select * replace ({', '.join(cast)}) from {posts})" if types else posts
