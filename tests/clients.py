"""Asking a site in this process, and reading its pages.

Apart from sites.py, which every run imports and which therefore may not need httpx.
"""

import html
import re

from fastapi.testclient import TestClient

from postcrunch.web import server
from postcrunch.web.app import create_app
from postcrunch.web.site import Site


def client_of(site, token=None):
    return TestClient(create_app(site, token), "http://localhost")


def client_on(store):
    return client_of(Site([str(store)]))


def site_on(store, is_shared, **options):
    """With the rules of privacy that `serve` would give it."""
    site = server.site_for(is_shared, **options)
    site.stores, site.pending = [str(store)], None
    return site


def words_on(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())
