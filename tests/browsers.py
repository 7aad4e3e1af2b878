"""Runs a test in Chromium and in Firefox, at desktop and at phone width.

A test asks for `tab`. One browser of each kind, one tab for each width and one server last for the
whole run. After each test, nothing may have complained or asked another host.
"""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from sites import serving, write_sources

PROGRAMS = {
    "chromium": os.environ.get("CHROMIUM")
    or shutil.which("chromium")
    or shutil.which("google-chrome"),
    "firefox": os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox"),
}
SIZES = {"desktop": {"width": 1280, "height": 900}, "phone": {"width": 360, "height": 740}}
PATIENCE_MS = 90_000  # the machine may be busy with other tests
# Playwright turns off Chromium's background networking itself, and its Back cache too.
CHROMIUM = {"args": ["--disable-gpu"], "ignore_default_args": ["--disable-back-forward-cache"]}
FIREFOX = {
    "channel": "moz-firefox",  # the stock browser, by WebDriver BiDi
    "firefox_user_prefs": {
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        **dict.fromkeys(
            (
                "app.normandy.enabled",
                "app.update.auto",
                "browser.newtabpage.enabled",
                "browser.region.update.enabled",
                "browser.safebrowsing.malware.enabled",
                "browser.safebrowsing.phishing.enabled",
                "datareporting.healthreport.uploadEnabled",
                "datareporting.policy.dataSubmissionEnabled",
                "dom.push.connection.enabled",
                "extensions.update.enabled",
                "media.gmp-manager.updateEnabled",
                "network.captive-portal-service.enabled",
                "network.connectivity-service.enabled",
                "toolkit.telemetry.enabled",
            ),
            False,
        ),
    },
}


def pytest_collection_modifyitems(items):
    """They go last: Playwright keeps an event loop running, which other tests must not find."""
    items.sort(key=lambda item: "tabs" in item.fixturenames)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The arguments of the shared server: sources with markup in every text field."""
    folder = tmp_path_factory.mktemp("browser")
    return *write_sources(folder), "--grid", folder / "grid.json"


@pytest.fixture(scope="session")
def address(served):
    with serving(*served) as address:
        yield address


class Tabs:
    def __init__(self, playwright, address):
        self._playwright, self._address = playwright, address
        self._browsers, self._tabs, self.faults = {}, {}, []

    def _browser(self, name):
        if not PROGRAMS[name]:
            pytest.skip(f"this needs {name}: install it, or set {name.upper()} to its path")
        if name not in self._browsers:
            self._browsers[name] = getattr(self._playwright, name).launch(
                executable_path=PROGRAMS[name], **CHROMIUM if name == "chromium" else FIREFOX
            )
        return self._browsers[name]

    def get(self, name, size, **settings):
        if (key := (name, size, *settings.items())) not in self._tabs:
            usual = {"viewport": SIZES[size], "timezone_id": "UTC", "base_url": self._address}
            usual["has_touch"] = (name, size) == ("chromium", "phone")
            context = self._browser(name).new_context(**usual | settings)
            context.set_default_timeout(PATIENCE_MS)
            self._tabs[key] = self._watched(context.new_page(), (usual | settings)["base_url"])
        self._tabs[key].bring_to_front()  # in a window with no focus, Firefox ignores some keys
        return self._tabs[key]

    def _watched(self, page, address):
        faults, own = self.faults, (f"{address}/", "data:", "file:")
        is_fault = lambda x: x.type == "error" and "status of 422" not in x.text  # noqa: E731
        page.on("console", lambda x: is_fault(x) and faults.append(x.text))
        page.on("pageerror", lambda x: faults.append(x))
        page.on("dialog", lambda x: (faults.append(x.message), x.dismiss()))
        page.on("request", lambda x: x.url.startswith(own) or faults.append(x.url))
        return page


@pytest.fixture(scope="session")
def _tabs(address):
    with sync_playwright() as playwright:
        yield Tabs(playwright, address)


@pytest.fixture
def tabs(_tabs):
    """For a test that needs one browser, one width or other settings: `tabs.get(...)`."""
    _tabs.faults.clear()
    yield _tabs
    assert _tabs.faults == []


@pytest.fixture(params=PROGRAMS)
def browser(request):
    return request.param


@pytest.fixture(params=SIZES)
def size(request):
    return request.param


@pytest.fixture
def tab(tabs, browser, size):
    return tabs.get(browser, size)


def arrive(tab, part=""):
    """Wait until a page whose address holds `part` has come to its end."""
    test = (
        "part => decodeURIComponent(location.href).includes(part) && document.querySelector('.end')"
    )
    tab.wait_for_function(test, arg=part)
