"""The user's own columns in a run: which there are, and their types."""

from collections.abc import Iterable, Sequence

from postcrunch.engine.projection import Needs, combined
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import kept
from postcrunch.model.identity import fold
from postcrunch.options.query import operator_like
from postcrunch.store import Store


def names_for(given: Iterable[str], stores: Sequence[Store], needs: Needs) -> tuple[str, ...]:
    """What a store keeps comes along without being named, and so does what is among the `needs`."""
    names: dict[str, str] = {}  # SQL does not tell them apart by case
    for name in (x for store in stores for x in store.manifest.kept):
        names.setdefault(fold(kept.outside(name)), name)
    for name in given:
        if (first := names.setdefault(fold(kept.outside(name)), name)) != name:
            raise InputError(f'--keep: "{name}" would share a column with "{first}", which is kept')
    for name in among(needs):
        names.setdefault(fold(kept.outside(name)), name)
    return tuple(names.values())


def among(needs: Needs) -> list[str]:
    marked = (x for x in needs.get("posts", ()) if x.startswith(kept.KEPT) and x != kept.KEPT)
    return sorted(x.removeprefix(kept.KEPT) for x in marked)


def spelled_as(needs: Needs, names: Iterable[str]) -> Needs:
    """With each of its own columns spelled as among these names, if it is."""
    spellings = {fold(name): name for name in names}
    own = [spellings.setdefault(fold(name), name) for name in among(needs)]
    others = frozenset(x for x in needs["posts"] if not x.startswith(kept.KEPT))
    return combined({**needs, "posts": others}, needs_of(own))


def needs_of(names: Iterable[str]) -> Needs:
    return {"posts": frozenset(kept.KEPT + name for name in names)}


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


def _suggestion(name: str) -> str:
    return f". Did you mean {like}?" if (like := operator_like(name)) else ""


def check_kept(stores: Sequence[Store], needs: Needs) -> None:
    for name in names_for((), stores, needs):
        if not any(name in x.manifest.kept for x in stores):
            raise InputError(f'"{name}" is no operator or column{_suggestion(name)}')


def check_found(names: Iterable[str], types: kept.Types, db: Tables) -> None:
    for name in (x for x in names if x not in types):
        advice = " in the store: add it with `ingest --refresh --keep`" * bool(db.store)
        if name in db.options.keep:
            raise InputError(not_found(name) + advice)
        advice += _suggestion(name)
        raise InputError(f'"{name}" is no operator or column: no post has a value under it{advice}')


def typed(posts: str, types: kept.Types) -> str:
    """The same posts, whose spelled values have these types."""
    cast = (f"{kept.typed(kept.inside(x), kind)} as {kept.inside(x)}" for x, kind in types.items())
    return f"(select * replace ({', '.join(cast)}) from {posts})" if types else posts
