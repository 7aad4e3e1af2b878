"""Real browsers on the real server, with markup in every text field."""

import codecs
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from browsers import PATIENCE_MS, arrive
from helpers import cli
from playwright.sync_api import expect
from sites import MARKUP, PAGES

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_MS)
WITH_MARKUP = "/", f"/places?name={quote(MARKUP)}", "/trends", "/tags?tag=kelp", "/run"
WITH_MARKUP += ("/posts?poster=twitter:666", "/?group=<img src>=%23kelp")
WITH_MARKUP += ("/account?who=twitter:666", "/post?id=twitter:1")
TOO_SMALL = """() => [...document.querySelectorAll("a, button, summary, select, input")]
    .filter(x => x.checkVisibility() && !x.closest("svg"))
    .filter(x => Math.min(x.offsetWidth, x.offsetHeight) < 44).map(x => x.outerHTML)"""


def assert_inert(tab):
    assert tab.locator("main img, main script:not([src]), [href^='javascript' i]").count() == 0


def parameters(tab):
    return parse_qs(urlsplit(tab.evaluate("location.href")).query)


@pytest.mark.parametrize("path", dict.fromkeys([*WITH_MARKUP, *PAGES, "/api"]))
def test_markup_stays_text_and_a_page_suits_a_phone(tabs, browser, path):
    tab = tabs.get(browser, "phone")
    tab.goto(path)
    assert_inert(tab)
    assert path not in WITH_MARKUP or "<img src=x" in tab.locator("main").text_content()
    assert tab.locator(".failed").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.evaluate(TOO_SMALL) == []


def test_a_search_is_mended_narrowed_and_followed_by_keyboard(tab):
    tab.goto("/")
    box = tab.get_by_role("searchbox")
    box.fill("(coffee OR")
    box.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("ends too soon")
    expect(box).to_have_value("(coffee OR")
    box.fill("coffee OR tea")
    tab.get_by_text("Filters", exact=True).press("Enter")
    tab.get_by_label("Language").first.select_option(label="English")
    tab.get_by_label("Time zone").select_option(label="Tokyo (Asia)")
    tab.get_by_role("button", name="Apply").press("Enter")
    arrive(tab, "lang=en")
    assert parameters(tab) == {"query": ["coffee OR tea"], "tz": ["Asia/Tokyo"], "lang": ["en"]}
    chips = ["Search: coffee OR tea", "Times in Tokyo (Asia)", "In English"]
    assert sorted(tab.locator(".removable").all_text_contents()) == sorted(chips)
    posts = (count := tab.locator(".tiles a[data-posts]")).text_content()
    count.press("Enter")
    expect(tab.locator(".posts-total")).to_have_text(posts)
    tab.get_by_role("link", name="Next").press("Enter")
    expect(tab.locator(".extent")).to_contain_text(f"51–100 of {posts}")
    tab.get_by_label("Remove: In English").press("Enter")
    expect(tab.locator(".removable")).to_have_count(2)
    tab.get_by_role("link", name="Clear all").press("Enter")
    expect(box).to_have_value("")
    assert parameters(tab) == {}


def test_back_and_reload_leave_the_form_true_to_the_page(tabs, browser):
    tab = tabs.get(browser, "desktop")
    tab.goto("/posts?query=coffee")
    tab.get_by_role("searchbox").fill("never sent")
    tab.reload()
    expect(tab.get_by_role("searchbox")).to_have_value("coffee")
    tab.get_by_role("searchbox").fill("tea")
    tab.keyboard.press("Enter")
    arrive(tab, "query=tea")
    tab.evaluate("history.back()")
    arrive(tab, "query=coffee")
    assert tab.evaluate("document.querySelector('[name=query]').value") == "coffee"


def test_groups_are_added_compared_and_removed(tab):
    tab.goto("/?group=hot=coffee")
    tab.get_by_text("Compare", exact=True).click()
    tab.get_by_label("Its posts match").fill("is:reply")
    tab.get_by_label("Its name").fill("talk")
    tab.get_by_role("button", name="Add group").click()
    arrive(tab, "talk=is:reply")
    assert tab.locator(".plot path").count() == 2
    count = tab.locator(".panels > .series1 a[data-posts]").first
    posts = count.text_content()
    count.click()
    expect(tab.locator(".posts-total")).to_have_text(posts)
    tab.get_by_label("Remove: Only the group talk").click()
    tab.get_by_label("Remove: Group hot").click()
    expect(tab.locator(".removable.series0")).to_have_text(["Group talk: is:reply"])


def across(tab, *shares):
    tab.locator(".plot").scroll_into_view_if_needed()
    box = tab.locator(".plot").bounding_box()
    return [(box["x"] + share * box["width"], box["y"] + box["height"] - 5) for share in shares]


def test_the_timeline_opens_posts_and_narrows_the_dates(tab):
    weeks = "/?by=week&since=2021-01-05&until=2021-02-01"  # four, from Monday the 4th
    tab.goto(weeks)
    last = tab.locator(".as-table a[data-posts]").last.text_content()
    tab.mouse.click(*across(tab, 0.9)[0])
    expect(tab.locator(".posts-total")).to_have_text(last)
    tab.goto(weeks)
    start, end = across(tab, 0.6, 0.1)
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)
    tab.mouse.up()
    arrive(tab, "until=2021-01-25")
    assert parameters(tab) == {"since": ["2021-01-05"], "until": ["2021-01-25"]}
    tab.goto(weeks)
    for key in "Home", "ArrowRight", "Shift+ArrowRight", "Enter":
        tab.locator(".plot").press(key)
    arrive(tab, "since=2021-01-11&until=2021-01-25")


def test_a_finger_taps_and_drags_on_the_timeline(tabs):
    tab = tabs.get("chromium", "phone")  # Firefox's protocol has no touch in Playwright
    tab.goto("/?by=week&since=2021-01-05&until=2021-02-01")
    start, end = across(tab, 0.6, 0.1)
    tab.touchscreen.tap(*start)
    expect(tab.locator(".tip.pinned")).to_contain_text("Week of 18 Jan 2021")
    assert "period=2021-01-18" in tab.locator(".tip a").get_attribute("href")
    finger = tab.context.new_cdp_session(tab)
    for kind, points in ("Start", [start]), ("Move", [end]), ("End", []):
        touches = [{"x": x, "y": y} for x, y in points]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    arrive(tab, "until=2021-01-25")


def test_a_cell_opens_its_posts(tabs):
    tab = tabs.get("chromium", "desktop")
    tab.goto("/places")
    cell = tab.locator("a.cell").first
    posts = cell.get_attribute("data-posts")
    cell.click()
    expect(tab.locator(".posts-total")).to_have_text(posts)


def test_trends_start_in_the_viewers_zone(tabs):
    tab = tabs.get("chromium", "desktop", timezone_id="Asia/Tokyo")
    tab.goto("/trends", wait_until="commit")
    arrive(tab, "tz=Asia/Tokyo")
    expect(tab.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    word = tab.locator(".clouds p a").first
    posts = word.get_attribute("data-posts")
    word.click()
    expect(tab.locator(".posts-total")).to_have_text(posts)
    expect(tab.locator("time").first).to_contain_text("JST")


def test_the_api_page_describes_its_fields_and_sends_them(tabs):
    tab = tabs.get("chromium", "desktop")
    tab.goto("/api")
    assert all(x.strip() for x in tab.locator(".parameters small").all_text_contents())
    endpoint = tab.locator(".endpoint", has_text="GET /api/tags")
    endpoint.locator("summary").first.click()
    expect(endpoint.get_by_label("top")).to_have_accessible_description(
        "How many; 0 for all. Default: 10."
    )
    endpoint.get_by_label("top").fill("1")
    with tab.expect_response("**/api/tags?top=1") as sent:
        endpoint.get_by_role("button").click()
    assert len(sent.value.json()) == 1


def test_the_report_needs_no_other_file(tabs, served, tmp_path):
    cli("report", *served, "--out", tmp_path / "report")
    tab = tabs.get("chromium", "desktop")
    tab.goto((tmp_path / "report/index.html").rename(tmp_path / "mailed.html").as_uri())
    tab.mouse.move(*across(tab, 0.5)[0])
    expect(tab.locator(".tip")).to_contain_text("2021")
    assert_inert(tab)
    with tab.expect_download() as download:
        tab.get_by_label("Download Top tags as CSV").click()
    written = (tmp_path / "report/tags.csv").read_bytes()
    assert download.value.path().read_bytes().startswith(codecs.BOM_UTF8 + written)


def test_a_drawn_network_zooms_and_picks_out_an_accounts_ties(tabs, size):
    tab = tabs.get("chromium", size)
    tab.goto("/network")
    names = tab.locator(".drawing > bdi:visible")
    shown = names.count()
    tab.locator(".drawing circle").first.hover()
    expect(tab.locator(".pointed-at")).to_have_text("@example_air")
    assert tab.locator(".drawing .own").get_attribute("d").startswith("M")
    tab.get_by_role("button", name="Zoom in").click()
    assert names.count() > shown > 2
    for _ in range(2):
        middle = tab.locator(".stage").evaluate("""x => [
            (x.scrollLeft + x.clientWidth / 2) / x.scrollWidth,
            (x.scrollTop + x.clientHeight / 2) / x.scrollHeight]""")
        assert middle == pytest.approx([0.5, 0.5], abs=0.01)
        tab.get_by_role("button", name="Zoom in").click()
