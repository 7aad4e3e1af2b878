"""Every page, in the order of the navigation. The server and the tests find them here."""

from postcrunch.pages.views import (
    account,
    community,
    coordination,
    data,
    links,
    network,
    overview,
    places,
    posts,
    run,
    tags,
    thread,
    tone,
    trends,
    words,
)

ROUTES = [
    overview.ROUTE,
    posts.ROUTE,
    words.ROUTE,
    tone.ROUTE,
    tags.ROUTE,
    links.ROUTE,
    trends.ROUTE,
    network.ROUTE,
    coordination.ROUTE,
    places.ROUTE,
    data.ROUTE,
    run.ROUTE,
    account.ROUTE,
    thread.ROUTE,
    links.DOMAIN,
    community.ROUTE,
]
