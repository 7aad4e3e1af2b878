"""Every page, in the order of the navigation. The server and the tests find them here."""

from postcrunch.pages import data, overview, places, posts, run, tags, trends

ROUTES = [
    overview.ROUTE,
    posts.ROUTE,
    tags.ROUTE,
    trends.ROUTE,
    places.ROUTE,
    data.ROUTE,
    run.ROUTE,
]
