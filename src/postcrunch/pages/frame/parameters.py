"""The parameters that every page takes, the check of an address, and its filters in words."""

import contextlib
import difflib
import re
from collections.abc import Iterator

from postcrunch.errors import InputError, PostcrunchError
from postcrunch.pages.frame import comparing, profiles
from postcrunch.pages.frame.cards import Name, sentence
from postcrunch.pages.frame.names import language_name, moment_name, platform_name, zone_name
from postcrunch.pages.frame.page import Page, Parameter, Route, Wording
from postcrunch.pages.frame.visit import FILTERS, PAGING, Visit, slug

MOST_SUSPECTS = 40  # parameters that are tried in turn, to find the one at fault
_OPTION = re.compile(r"(?<!\S)--([a-z][a-z-]*)")


def _each(value: str) -> list[str]:
    return [x.strip() for x in value.split(",")]


def _author(who: str, visit: Visit) -> str:
    return f"By {profiles.label(who, visit)}"


_WORDING: dict[str, Wording] = {
    "query": "Search: {}",
    "since": lambda x, _: f"From {moment_name(x)}",
    "until": lambda x, _: f"Before {moment_name(x)}",
    "tz": lambda x, _: "" if x == "UTC" else f"Times in {zone_name(x)}",
    "lang": lambda x, _: "In " + " or ".join(map(language_name, _each(x))),
    "author": _author,
    "community": "In {}",
    "platform": lambda x, _: "On " + " or ".join(map(platform_name, _each(x))),
    "with_tag": lambda x, _: f"Tagged #{x.lstrip('#')}",
    "domain": "Linking to {}",
    "match": "Containing “{}”",
    "no_reposts": lambda _, visit: "Without reposts" * visit.is_on("no_reposts"),
}
SHARED = {
    name: Parameter(
        "", _WORDING.get(name, f"{name.replace('_', ' ').capitalize()}: {{}}"), x.repeats
    )
    for name, x in FILTERS.items()
} | {
    "within": Parameter(wording=lambda x, _: f"Only the group {x.partition('=')[0]}"),
    "group": Parameter(repeats=True),
    "group_by": Parameter(),
    **dict.fromkeys(PAGING, Parameter()),
}


class Refused(InputError):
    """An address that is not shown, since showing it would ignore a part of it."""

    def __init__(self, error: InputError, name: str | None, rest: Visit) -> None:
        cause, _, self.pointer = str(error).removeprefix("--query: ").partition("\n")
        # The commands check the address, and name its parameters as their options.
        self.cause = sentence(_OPTION.sub(lambda x: f'"{x[1].replace("-", "_")}"', cause))
        self.name, self.rest = name, rest  # the parameter at fault, and the visit without the fault
        super().__init__(self.cause)


def opened(route: Route, visit: Visit) -> Page:
    """The page, if all of its address makes sense."""
    try:
        return _checked(route, visit)
    except InputError as error:
        raise Refused(error, *_culprit(route, visit, str(error))) from error


def _culprit(route: Route, visit: Visit, cause: str) -> tuple[str | None, Visit]:
    """The last value or parameter without which the address is sound, or has another fault."""
    others = []
    for name, values in list(visit.params.items())[::-1][:MOST_SUSPECTS]:
        repeats = (SHARED | dict(route.parameters)).get(name, Parameter()).repeats
        for kept in [values[:-1]] * (repeats and len(values) > 1) + [[]]:
            try:
                _checked(route, rest := visit.changed(**{name: kept}))
                return name, rest
            except InputError as error:
                others += [(name, rest)] * (str(error) != cause)
    return next(iter(others), (None, visit.changed(**dict.fromkeys(visit.params))))


def _checked(route: Route, visit: Visit) -> Page:
    known = SHARED | dict(route.parameters)
    for name, values in visit.params.items():
        if name not in known:
            like = "".join(
                f'. Did you mean "{x}"?' for x in difflib.get_close_matches(name, known, 1)
            )
            raise InputError(f'this page has no parameter "{name}"{like}')
        if len(set(values)) > 1 and not known[name].repeats:
            raise InputError(f'"{name}" takes one value, and was given {len(set(values))}')
        if (needs := known[name].needs) and not visit.given(*needs):
            raise InputError(f'"{name}" goes with "{needs[0]}"')
    comparing.check(visit)
    visit.changed(within=None).check("summary")  # so that a mistake is shown as it was typed
    visit.check("summary")
    for command in {x.of for name, x in route.parameters.items() if x.of and visit.get(name)}:
        names = (name for name, x in route.parameters.items() if x.of == command)
        visit.check(command, **visit.given(*names))
    page = route.build(visit)
    page.sections = [*comparing.sections(visit, page), *page.sections]
    _check_paging(route, visit, page)
    return page


def _check_paging(route: Route, visit: Visit, page: Page) -> None:
    chosen = visit.get("list")
    if chosen and chosen.partition(".")[0] not in (slug(x.title) for x in page.sections):
        raise InputError(f'this page has no list "{chosen}"')
    for name, least in ("page", 1), ("row", 0):
        if (value := visit.get(name)) and (chosen or name not in route.parameters):
            if not chosen:
                raise InputError(f'"{name}" goes with "list"')
            if not re.fullmatch("[0-9]{1,9}", value) or int(value) < least:
                raise InputError(f'"{name}" is a whole number from {least}, not "{value}"')


def chips(route: Route, visit: Visit) -> Iterator[Name]:
    """Each filter in force, with a link to the page without it. A wording may ask a question."""
    for name, parameter in _narrowing(route, visit).items():
        for value in visit.params[name]:
            text, wording = value, parameter.wording
            with contextlib.suppress(PostcrunchError):  # the cards say what went wrong
                text = wording.format(value) if isinstance(wording, str) else wording(value, visit)
            if text:
                rest = [x for x in visit.params[name] if x != value]
                yield Name(text, _without(route, visit, {name: rest}))


def cleared(route: Route, visit: Visit) -> str:
    names = [*_narrowing(route, visit), "group", "group_by"]
    return _without(route, visit, {name: [] for name in names if name in visit.params})


def _narrowing(route: Route, visit: Visit) -> dict[str, Parameter]:
    known = SHARED | dict(route.parameters)
    return {name: x for name, x in known.items() if x.wording and name in visit.params}


def _without(route: Route, visit: Visit, changes: dict[str, list[str]]) -> str:
    if route.in_own_zone and "tz" in changes:
        changes["tz"] = ["UTC"]
    rest = visit.changed(**changes)
    orphans = (name for name, x in route.parameters.items() if x.needs and not rest.given(*x.needs))
    return rest.varied(**dict.fromkeys(orphans))
