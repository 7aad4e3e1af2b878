"""The clients that many people use. Any other may be one person's bot, and named after them."""

from postcrunch.model.identity import fold

_DEVICES = "iPhone, iPad, Android, Android Tablets, Mac, Windows, Windows Phone, BlackBerry, iOS"
_APPS = "Twitter, X, Mastodon, Tweetbot, Twitterrific, Ivory, Echofon, UberSocial, Mona, Plume"
_OTHERS = """Twitter Web App, Twitter Web Client, Twitter Lite, Twitter Ads, Twitter Media Studio,
    Twitter for Advertisers, Twitter for Websites, Twitter for BlackBerry®, Tweetbot for iΟS,
    Tweet Button, Mobile Web, Mobile Web (M2), Mobile Web (M5), Web, iOS, TweetDeck,
    TweetDeck Web App, Instagram, Facebook, Foursquare, Foursquare Swarm, LinkedIn, Tumblr, Google,
    WordPress.com, Hootsuite, Hootsuite Inc., Buffer, IFTTT, Zapier.com, dlvr.it, twitterfeed,
    SocialFlow, Sprout Social, Sprinklr, Tusky, Ice Cubes, IceCubesApp, Elk, Phanpy, Toot!,
    Metatext, Fedilab, Megalodon, Moshidon, Bluesky"""


def _listed(names: str) -> list[str]:
    return [fold(name.strip()) for name in names.split(",")]


WELL_KNOWN = frozenset(
    _listed(f"{_APPS}, {_OTHERS}")
    + [f"{app} for {device}" for app in _listed(_APPS) for device in _listed(_DEVICES)]
)
