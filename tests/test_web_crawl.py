"""Every count on every page opens that many posts, in a collection from many platforms."""

import functools
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from clients import client_on
from sites import PAGES, elements, total_on, write_mixed

import postcrunch

pytestmark = pytest.mark.slow
PLATFORMS = "bluesky facebook mastodon reddit telegram tiktok twitter youtube".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawled")
    postcrunch.open(*write_mixed(folder)).ingest(folder / "store")
    return str(folder / "store")


@pytest.fixture(scope="module")
def crawl(store):
    """Gives the number of counts on a page. One that several pages have is followed once."""
    client = client_on(store)
    total_behind = functools.cache(lambda href: total_on(client.get(href).text))

    def kind_of(count):
        given = parse_qs(urlsplit(count["href"]).query)
        return *given, *given.get("within", ())

    def crawl(path, one_of_a_kind=False, **params):
        response = client.get(path, params=params or None)
        assert response.status_code == 200, response.url
        assert not re.search(r'class="card [^"]*failed', response.text), response.url
        counts = [x for x in elements(response.text, "a") if "data-posts" in x]
        counts = list({kind_of(x): x for x in counts}.values()) if one_of_a_kind else counts
        assert [x for x in counts if total_behind(x["href"]) != int(x["data-posts"])] == []
        return len(counts)

    return crawl


@pytest.mark.parametrize("page", [*PAGES, "/coordination?by=text"])
def test_each_page(crawl, page):
    assert crawl(page) or re.match(r"/post|/network|/run|/community|/coordination.by=link", page)


@pytest.mark.parametrize("page", ["/", "/words", "/tone", "/tags", "/links", "/trends", "/places"])
def test_each_kind_of_count_of_each_group(crawl, page):
    """The groups overlap, and one is empty."""
    groups = ["X=platform:twitter", "Own=-is:reply", "None=zzz"]
    assert crawl(page, one_of_a_kind=True, group=groups, query="-platform:tiktok") >= 2


def test_the_groups_of_a_column_and_one_group_alone(crawl):
    assert crawl("/tags", one_of_a_kind=True, group_by="kind")
    assert crawl("/account", one_of_a_kind=True, who="@otto", group_by="kind")
    assert crawl("/links", one_of_a_kind=True, group="Own=-is:reply", within="Own=-is:reply")


@pytest.mark.parametrize("on", PLATFORMS)
def test_an_account_and_a_community_of_each_platform(crawl, store, on):
    posts = postcrunch.open(store).posts(platform=on).to_pylist()
    post = [x for x in posts if x["author_id"] or x["author_handle"]][-1]
    assert crawl("/account", who=f"{on}:{post['author_id'] or '@' + post['author_handle']}")
    if post["community"]:
        assert crawl("/community", name=post["community"], on=on)
