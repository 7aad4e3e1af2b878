"""Links: the sites and pages that people share, and a page for each site."""

import dataclasses

from postcrunch.pages.frame.page import Page, Parameter, Route
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts.rankings import AUTHORS, COMMUNITIES, DOMAINS, LINKS, TAGS
from postcrunch.pages.views import subjects
from postcrunch.text.domains import domain_of

LISTED = 15


def _index(_: Visit) -> Page:
    rankings = (
        dataclasses.replace(DOMAINS, top=2 * LISTED, width="third", look="index"),
        dataclasses.replace(LINKS, top=LISTED),
    )
    lead = "The sites and pages that people share. Each site has a page of its own."
    return Page("Links", lead, [x.section() for x in rankings], needs_posts=True)


def _domain(visit: Visit) -> Page:
    given = subjects.required(visit, "name", "example.org").strip()
    domain = domain_of(given) or given
    sections = [
        *subjects.opening("No post links to this site"),
        *(subjects.ranking(x, "third") for x in (AUTHORS, TAGS, COMMUNITIES)),
        subjects.ranking(LINKS, "whole", at_domain=domain),
        subjects.POSTS,
    ]
    return Page(domain, "The posts that link to this site.", sections, subject={"domain": domain})


ROUTE = Route("/links", _index, "Links")
PARAMETERS = subjects.PARAMETERS | {"name": Parameter()}
DOMAIN = Route("/domain", _domain, parameters=PARAMETERS, example={"name": "example.org"})
