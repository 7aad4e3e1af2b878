"""A subreddit, channel, group or page."""

from postcrunch.pages.frame.names import platform_name
from postcrunch.pages.frame.page import Page, Parameter, Route
from postcrunch.pages.frame.visit import Visit
from postcrunch.pages.parts.rankings import AUTHORS, DOMAINS, LINKS, TAGS
from postcrunch.pages.views import subjects


def build(visit: Visit) -> Page:
    name, platform = subjects.required(visit, "name", "AskHistorians"), visit.get("on")
    sections = [
        *subjects.opening("No post is in this community"),
        *(subjects.ranking(x, "third") for x in (AUTHORS, TAGS, DOMAINS)),
        subjects.ranking(LINKS, "whole"),
        subjects.POSTS,
    ]
    lead = f"A community on {platform_name(platform)}." if platform else "A community."
    subject = {"community": name} | ({"platform": platform} if platform else {})
    return Page(name, lead, sections, subject=subject)


PARAMETERS = subjects.PARAMETERS | dict.fromkeys(("name", "on"), Parameter())
ROUTE = Route("/community", build, parameters=PARAMETERS, example={"name": "77", "on": "twitter"})
