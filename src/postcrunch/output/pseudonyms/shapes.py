"""Names that are known by their shape: `@handles`, addresses, DIDs, and places in a link."""

import re

from postcrunch.output.pseudonyms.escapes import ESCAPED, changed_inside, decoded
from postcrunch.output.pseudonyms.keys import Naming

# On these hosts a path names an account or a post, or redirects to one.
_SOCIAL_HOST = (
    r"(?:[\w-]+\.){0,8}(?:(?:fx|vx)?twitter\.com|x\.com|t\.co|twimg\.com|bsky\.app|t\.me"
    r"|threads\.(?:net|com)|instagram\.com|facebook\.com|tiktok\.com|linkedin\.com|linktr\.ee"
    r"|reddit\.com|redd\.it"
    r"|pinboard\.in|del\.icio\.us|nitter\.net|telegram\.me|instagr\.am|fb\.(?:com|me|watch))"
)
# On these, each account has a subdomain.
_BLOG_HOST = r"(?:tumblr|substack|wordpress|blogspot|medium|livejournal)\.com|git(?:hub|lab)\.io"
_ROUTES = "i web status statuses profile post posts photo video users user intent lists hashtag"
_ROUTES += " r u comments gallery"
_ROUTE_WORDS = frozenset(_ROUTES.split())

# Scripts from Thai onwards mostly have no spaces, so a Latin handle ends where they begin.
# Case must count here: else the Kelvin sign and its like would rule out k, å and ω too.
_SPACED = r"(?-i:[^\W\u0e00-\u1dff\u2000-\U0010ffff]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
_WORD = rf"(?:{_SPACED}+|[\w\u0e31-\u0e4e]+)"
_HANDLE = rf"{_WORD}(?:[.-]{_SPACED}+)*"
_IN_URL = r'[^\s<>"]'
_SOCIAL = rf"""(?P<social>(?a:(?<![\w.@-])(?:https?://)?{_SOCIAL_HOST})|at:/)
    (?P<path>/{_IN_URL}*[\w/])"""
_WHOLE_NAME = r"""(?P<name>(?a:
    (?<![a-z])did:[a-z]+:[\w.:%-]*\w
    | (?<![\w.+-])[\w.+-]{1,64}@(?!\dx\.)[\w-]+(?:\.[\w-]+)+  # but not logo@2x.png
    | (?<![\w.-])[\w-]+\.bsky\.social\b))"""
_FLAGS = re.VERBOSE | re.IGNORECASE

_IN_TEXT = re.compile(
    rf"""{_SOCIAL}
    | (?P<link>(?:https?://|(?a:\b)www\.){_IN_URL}+)
    | (?P<before>(?:(?a:\b)RT)?[@＠] | (?<![^\W_])u/
        | ^u_(?=[\w-]+$) | (?a:\b)r/u_)  # a Reddit profile is the subreddit u_NAME
      (?P<account>{_HANDLE}(?:@{_HANDLE})?)
    | {_WHOLE_NAME}
    | (?P<number>\d{{15,}})""",
    _FLAGS,
)
# Any host may be a Mastodon server, and any page may credit an account in its query.
_IN_LINK = re.compile(
    rf"""{_SOCIAL}
    | (?P<before>(?<![a-z0-9])[@＠] | /%40 | /(?:users?|u|profiles?|accounts|people)/ | /~
        | youtu\.be/ | youtube\.com/(?:(?:channel|c|shorts|live|embed)/|watch\?(?:[^#]*?&)??v=)
        | &lc=
        | [?&#](?:via|screen_name|handle|acct|actor|uid|(?:user|author|account)(?:_?id|_?name)?)=)
      (?P<account>did:[\w.:%-]+|[\w.@%-]+)
      (?:(?P<route>/(?:statuses/|status/|post/)?)(?P<post>\d{{6,}}|(?<=/post/)\w+))?
    | (?P<escaped>{ESCAPED.pattern})
    | {_WHOLE_NAME}
    | (?P<number>\d{{9,}})  # shorter ones are mostly dates and articles
    | (?<![\w-])(?!www\.)(?P<blog>[\w-]+)(?=\.(?:{_BLOG_HOST})\b)""",
    _FLAGS,
)
# The title of a profile or a post: "Ann Lee (@ann) on X", "Ann Lee on Instagram: ...".
_BYLINE = re.compile(
    r".{1,100}?(?= ?\([@＠][^\s()]+\)"
    r"| on (?:X|Twitter|Bluesky|Mastodon|Threads|Instagram|TikTok|Facebook|LinkedIn)(?::|$))"
)


def byline(title: str) -> str | None:
    """The display name with which a page's title begins."""
    found = _BYLINE.match(title)
    return found[0] if found else None


class Shapes:
    def __init__(self, name: Naming) -> None:
        self._name = name

    def text(self, text: str) -> str:
        return _IN_TEXT.sub(self._replacement, text)

    def link(self, link: str) -> str:
        return _IN_LINK.sub(self._replacement, link)

    def title(self, title: str) -> str:
        if person := byline(title):
            return self._name(person) + self.text(title[len(person) :])
        return self.text(title)

    def _replacement(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "path":
                path = re.split(r"[?#](?!!)", found["path"])[0]
                return found["social"] + re.sub(r"[^/@#!]+", self._step, path)
            case "link":
                return self.link(found[0])
            case "escaped":
                return changed_inside(found[0], self.link)
            case "account":
                return self._account(found)
            case "post":
                return self._account(found) + found["route"] + self._name(found["post"])
        return self._name(found[0])

    def _account(self, found: re.Match[str]) -> str:
        return found["before"] + self._name(decoded(found["account"]))

    def _step(self, step: re.Match[str]) -> str:
        return step[0] if step[0] in _ROUTE_WORDS else self._name(decoded(step[0]))
