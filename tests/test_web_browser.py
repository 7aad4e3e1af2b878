"""Real Chromium on the real server, with markup in every text field."""

import os
import shutil
from urllib.parse import quote

import pytest
from helpers import cli
from playwright.sync_api import expect, sync_playwright
from sites import MARKUP, serving, write_sources

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not CHROMIUM, reason="browser tests need Chromium: install it, or set CHROMIUM to its path"
    ),
]
PAGES = (
    "/",
    f"/places?name={quote(MARKUP)}",
    "/trends",
    "/tags?tag=kelp",
    "/posts?poster=twitter:666",
    "/run",
)


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    return *write_sources(folder), "--grid", folder / "grid.json"


@pytest.fixture(scope="module")
def address(arguments):
    with serving(*arguments) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def visit(browser, address):
    """Opens a page, and at the end checks that nothing complained or asked another host."""
    faults, contexts = [], []

    def open_page(path, **settings):
        contexts.append(browser.new_context(base_url=address, **{"timezone_id": "UTC"} | settings))
        page, own = contexts[-1].new_page(), (f"{address}/", "data:", path)
        page.on("console", lambda x: x.type == "error" and faults.append(x.text))
        page.on("pageerror", lambda x: faults.append(x))
        page.on("dialog", lambda x: (faults.append(x.message), x.dismiss()))
        page.on("request", lambda x: x.url.startswith(own) or faults.append(x.url))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def assert_inert(page):
    assert "<img src=x" in page.locator("main").text_content()
    assert page.locator("main img, main script, [href^='javascript' i]").count() == 0


@pytest.mark.parametrize("path", PAGES)
def test_markup_stays_text_and_fits_a_phone(visit, path):
    page = visit(path, viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert_inert(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(245, 246, 247)"


def test_filters_follow_a_count_to_its_posts_by_keyboard(visit):
    page = visit("/")
    page.locator("[name=lang]").fill("en")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?lang=en")
    page.get_by_role("link", name="Tags", exact=True).press("Enter")
    page.wait_for_url("**/tags?lang=en")
    count = page.locator(".heading a[data-posts]")
    posts = count.text_content()
    count.press("Enter")
    expect(page.locator("#total")).to_have_text(posts)
    first = page.locator(".post").first.text_content()
    page.get_by_role("link", name="Next").press("Enter")
    expect(page.locator("h2")).to_contain_text("Page 2")
    assert page.locator(".post").first.text_content() != first
    expect(page.locator("[name=lang]")).to_have_value("en")


def test_a_bar_and_a_cell_open_their_posts(visit):
    page = visit("/?by=month")
    february = page.locator("details a[data-posts]").last.text_content()
    page.locator(".plot .point").last.click(force=True, delay=100)
    expect(page.locator("#total")).to_have_text(february)
    page.goto("/places")
    cell = page.locator("a.cell").first
    posts = cell.get_attribute("data-posts")
    cell.click()
    expect(page.locator("#total")).to_have_text(posts)


def test_trends_start_in_the_viewers_zone(visit):
    page = visit("/trends", timezone_id="Asia/Tokyo")
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    word = page.locator(".clouds p a").first
    posts = word.get_attribute("data-posts")
    word.click()
    expect(page.locator("#total")).to_have_text(posts)
    expect(page.locator("time").first).to_contain_text("JST")


def test_the_api_page_sends_requests(visit):
    page = visit("/api")
    endpoint = page.locator("details", has_text="GET /api/tags")
    endpoint.locator("summary").click()
    endpoint.get_by_label("top").fill("1")
    with page.expect_response("**/api/tags?top=1") as sent:
        endpoint.get_by_role("button").click()
    assert len(sent.value.json()) == 1


def test_the_report_needs_no_other_file(visit, arguments, tmp_path):
    cli("report", *arguments, "--out", tmp_path / "report")
    page = visit((tmp_path / "report/index.html").rename(tmp_path / "mailed.html").as_uri())
    expect(page.locator(".plot .point").first).to_be_attached()
    assert_inert(page)
    with page.expect_download() as download:
        page.get_by_label("Download Top tags as CSV").click()
    assert download.value.path().read_bytes() == (tmp_path / "report/tags.csv").read_bytes()
