"""The map in real browsers: by mouse, keys, buttons and fingers; with no script; in a report."""

from urllib.parse import parse_qs, urlsplit

import pytest
from browsers import arrive
from helpers import cli

pytestmark = pytest.mark.slow
TOUCHING = """() => {
    const shown = [...document.querySelectorAll(".labels > g:not([display=none])")]
        .map(x => [x.textContent, x.getBoundingClientRect()]);
    const touch = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 4
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
    return shown.flatMap(([x, a], at) => shown.slice(0, at).filter(([, b]) => touch(a, b))
        .map(([y]) => [x, y]));
}"""


def view_after(tab, act):
    """The zoom, latitude and longitude that an action leaves in the address."""
    before = tab.evaluate("location.href")
    act()
    tab.wait_for_function("before => location.href !== before", arg=before)
    query = parse_qs(urlsplit(tab.evaluate("location.href")).query)
    return [float(x) for x in query["view"][0].split(",")]


def middle_of(tab):
    (frame := tab.locator(".map-view").first).scroll_into_view_if_needed()
    box = frame.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_keys_and_buttons_move_the_map_and_the_address_keeps_the_view(tab):
    tab.goto("/places?view=9,-37.8,145")
    frame = tab.locator(".map-view")
    zoom, lat, lon = view_after(tab, lambda: frame.press("ArrowRight"))
    assert (zoom, lat) == (9, -37.8) and lon > 145.2
    assert view_after(tab, tab.get_by_label("Move west").click) == [9, -37.8, 145]
    for zoom in 8, 7, 6, 5:
        assert view_after(tab, lambda: frame.press("-"))[0] == zoom
    tab.locator(".labels text", has_text="VICTORIA").wait_for(state="attached")  # a new scene
    assert tab.evaluate(TOUCHING) == []
    tab.get_by_role("searchbox").fill("coffee")
    tab.keyboard.press("Enter")
    arrive(tab, "query=coffee")
    assert view_after(tab, tab.get_by_label("Zoom in").click) == [6, -37.8, 145]


def test_a_drag_opens_no_posts_and_the_wheel_alone_scrolls_the_page(tabs, browser):
    tab = tabs.get(browser, "desktop")
    tab.goto("/places?view=10,-37.85,144.95")
    x, y = middle_of(tab)

    def drag():
        tab.mouse.move(x, y)
        tab.mouse.down()
        tab.mouse.move(x + 91, y, steps=3)
        tab.mouse.up()

    assert view_after(tab, drag)[2] == pytest.approx(144.95 - 91 * 360 / 256 / 1024, abs=0.002)
    tab.keyboard.down("Control")
    zoom = view_after(tab, lambda: tab.mouse.wheel(0, -100))[0]
    tab.keyboard.up("Control")
    assert zoom > 10
    tab.mouse.wheel(0, 100)
    tab.wait_for_function("() => scrollY > 0")
    assert view_after(tab, lambda: tab.locator(".map-view").press("ArrowUp"))[0] == zoom


def test_one_finger_scrolls_the_page_and_two_zoom_the_map(tabs):
    tab = tabs.get("chromium", "phone")
    tab.goto("/places?view=8,-37.8,145")
    screen = tab.context.new_cdp_session(tab)

    def touch(*steps):
        x, y = middle_of(tab)
        for at, fingers in enumerate([*steps, []]):
            kind = "touchStart" if not at else "touchMove" if fingers else "touchEnd"
            points = [{"x": x + a, "y": y + b} for a, b in fingers]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    spreads = ([(-x, 0), (x, 0)] for x in (30, 45, 60))
    assert view_after(tab, lambda: touch(*spreads))[0] == pytest.approx(9, abs=0.05)
    top = tab.evaluate("scrollY")
    touch(*([(0, -y)] for y in (0, 30, 60, 90)))
    tab.wait_for_function("top => scrollY > top", arg=top)


def test_the_buttons_are_links_with_no_script(tabs):
    tab = tabs.get("chromium", "desktop", java_script_enabled=False)
    tab.goto("/places?view=9,-37.8,145")
    tab.get_by_label("Zoom out").click()
    tab.wait_for_url(lambda url: "view=8.00" in url)
    assert tab.locator(".labels text", has_text="Geelong").is_visible()


def test_a_reports_map_gains_detail_with_no_request(tabs, browser, served, tmp_path):
    cli("report", *served[:2], "--only", "places", "--out", tmp_path / "out")
    tab, asked = tabs.get(browser, "desktop"), []
    tab.goto((tmp_path / "out" / "index.html").as_uri())
    tab.on("request", lambda x: asked.append(x.url))
    shown = tab.locator(".ground:not([display=none])")
    before = shown.count()
    for _ in range(4):
        tab.get_by_label("Zoom in").click()
        assert tab.evaluate(TOUCHING) == []
    assert shown.count() > before and asked == []
