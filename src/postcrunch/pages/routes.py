"""Every page, in the order of the navigation. The server and the tests find them here."""

from postcrunch.pages import (
    account,
    community,
    data,
    links,
    overview,
    places,
    posts,
    run,
    tags,
    thread,
    trends,
)

ROUTES = [
    overview.ROUTE,
    posts.ROUTE,
    tags.ROUTE,
    links.ROUTE,
    trends.ROUTE,
    places.ROUTE,
    data.ROUTE,
    run.ROUTE,
    account.ROUTE,
    thread.ROUTE,
    links.DOMAIN,
    community.ROUTE,
]
