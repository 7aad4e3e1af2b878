"""Whole jobs in real browsers: by keyboard alone on a desktop, and by pointer on a phone."""

import csv
import io

import httpx
import pytest
from browsers import PATIENCE_MS, arrive
from playwright.sync_api import expect
from sites import serving, write_mixed

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_MS)
MOST_STOPS = 300  # of the Tab key


class Analyst:
    def __init__(self, tab, size):
        self.tab, self.has_only_keys = tab, size == "desktop"

    def reach(self, target):
        element = target.first.element_handle()
        for _ in range(MOST_STOPS):
            if element.evaluate("x => x === document.activeElement"):
                return
            self.tab.keyboard.press("Tab")
        pytest.fail(f"the Tab key does not reach {target}")

    def use(self, target, leading_to=None):
        if self.has_only_keys:
            self.reach(target)
            self.tab.keyboard.press("Enter")
        else:
            target.first.click()
        if leading_to:
            arrive(self.tab, leading_to)

    def type(self, field, text, leading_to):
        """And send its form."""
        self.reach(field) if self.has_only_keys else field.click()
        self.tab.keyboard.press("ControlOrMeta+a")
        self.tab.keyboard.type(text)
        self.tab.keyboard.press("Enter")
        arrive(self.tab, leading_to)

    def card(self, title):
        return self.tab.locator(".card", has=self.tab.locator(f"h2:text-is('{title}')"))

    def open_count(self, within, leading_to):
        count = within.locator("a[data-posts]").first
        posts = count.text_content()
        self.use(count, leading_to)
        expect(self.tab.locator(".posts-total")).to_have_text(posts)
        return int(posts)

    def go_back(self, leading_to):
        self.tab.evaluate("history.back()")
        arrive(self.tab, leading_to)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    with serving(*write_mixed(tmp_path_factory.mktemp("mixed"))) as address:
        yield address


def test_from_a_search_through_groups_and_dates_to_a_thread_and_a_file(tabs, browser, size, mixed):
    tab = tabs.get(browser, size, base_url=mixed)
    analyst = Analyst(tab, size)
    tab.goto("/")
    analyst.type(tab.get_by_role("searchbox"), "platform:reddit kelp", "query=")
    for group in "buy", "which":
        analyst.use(tab.get_by_text("Compare", exact=True))
        analyst.type(tab.get_by_label("Its posts match"), group, f"{group}={group}")
    assert tab.locator(".plot path").count() == 2
    analyst.reach(tab.locator(".plot")) if analyst.has_only_keys else tab.locator(".plot").focus()
    for key in "Home", "Shift+ArrowRight", "Enter":
        tab.keyboard.press(key)
    arrive(tab, "until=")
    analyst.use(analyst.card("Top authors").get_by_role("link", name="@otto"), "/account")
    analyst.use(tab.locator("a.when"), "/post?")
    expect(analyst.card("Thread").locator(".post").first).to_contain_text("Which kelp?")
    expect(analyst.card("Thread").locator(".chosen")).to_contain_text("coin0")
    analyst.go_back("/account")
    download = tab.evaluate("document.querySelector('[href^=\"/download/posts.csv\"]').href")
    rows = csv.DictReader(io.StringIO(httpx.get(download, trust_env=False).text))
    assert [x["text"] for x in rows] == ["Buy kelp coin0"]  # the dates leave out its other two


def test_a_coordinated_pairs_posts_are_found(tabs, browser, size, mixed):
    tab = tabs.get(browser, size, base_url=mixed)
    analyst = Analyst(tab, size)
    tab.goto("/coordination?by=text&window_seconds=0")
    analyst.type(tab.get_by_label("Within (seconds)"), "5", "window_seconds=5")
    assert analyst.open_count(analyst.card("Pairs that coincide"), "pair=") == 3
    expect(tab.locator(".match").last).to_contain_text("Buy kelp coin2")


def test_a_brand_is_reviewed_down_to_a_topics_posts(tab, size):
    analyst = Analyst(tab, size)
    tab.goto("/trends")
    analyst.type(tab.get_by_label("A brand’s handles"), "example_rail", "handle=example_rail")
    analyst.open_count(analyst.card("Topics"), "topic=")
    expect(tab.locator(".post").first).to_contain_text("@example_rail")


def test_the_busiest_cell_is_found(tab, size):
    analyst = Analyst(tab, size)
    tab.goto("/posts")
    analyst.use(tab.get_by_role("link", name="Places", exact=True), "/places")
    said = tab.locator(".map figcaption").text_content()
    posts = analyst.open_count(analyst.card("Cells"), "cell=")
    assert said.endswith(f"around Sunbury, with {posts} posts.")
