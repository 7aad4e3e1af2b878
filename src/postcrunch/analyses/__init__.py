"""One file for each question: the columns it needs, and its query."""

from postcrunch.analyses.accounts import Accounts
from postcrunch.analyses.authors import Authors
from postcrunch.analyses.base import Analysis
from postcrunch.analyses.edges import Edges
from postcrunch.analyses.grid import Grid
from postcrunch.analyses.languages import Languages
from postcrunch.analyses.links import Links
from postcrunch.analyses.mentions import Mentions
from postcrunch.analyses.places import Places
from postcrunch.analyses.posts import Posts
from postcrunch.analyses.query import Query
from postcrunch.analyses.related import Related
from postcrunch.analyses.summary import Summary
from postcrunch.analyses.tags import Tags
from postcrunch.analyses.timeline import Timeline
from postcrunch.analyses.topics import Topics
from postcrunch.analyses.travellers import Travellers
from postcrunch.analyses.trends import Trends

ANALYSES: dict[str, type[Analysis]] = {
    kind.name: kind
    for kind in (
        Summary,
        Posts,
        Accounts,
        Edges,
        Authors,
        Tags,
        Languages,
        Mentions,
        Timeline,
        Places,
        Travellers,
        Grid,
        Links,
        Related,
        Topics,
        Trends,
        Query,
    )
}
