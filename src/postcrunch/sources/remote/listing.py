"""The objects that a URL names: one, or in a bucket those under a prefix or a glob."""

import fnmatch
import glob
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import obstore

from postcrunch.sources.entries import SCRIPT, Entry, is_ignored
from postcrunch.sources.remote.clients import Address, forget_credentials
from postcrunch.sources.remote.copies import Copy, check_encoding
from postcrunch.sources.remote.failures import (
    FAILURES,
    NotFound,
    Refused,
    explained,
    is_unreachable,
    status_of,
)
from postcrunch.sources.remote.objects import Remote, version_of
from postcrunch.sources.stamps import Stamp
from postcrunch.sources.threads import in_order
from postcrunch.sources.urls import name_of

About = Any  # what obstore says of an object
Match = tuple[str, About | None]  # a key, which is a folder's if nothing is said of it


def entries_at(urls: list[str], temp_dir: str | None) -> dict[str, list[Entry]]:
    """Those of each, in the order that a copy on disk would have."""
    forget_credentials()  # a program may have set others since its last question
    found = list(in_order(lambda x: _objects(x, temp_dir), urls, 8))
    scripts = defaultdict[str, tuple[Remote, ...]](tuple)
    for remote in (x for objects in found for x, _ in objects if x.file_name.endswith(SCRIPT)):
        scripts[remote.folder] += (remote,)

    def entry(remote: Remote, named: bool) -> Entry:
        if remote.file_name.endswith(SCRIPT):
            remote = remote._replace(beside=scripts[remote.folder])
        return Entry(remote.name, remote.size, named, stamp=Stamp.at_url(remote))

    return {url: [entry(*x) for x in objects] for url, objects in zip(urls, found, strict=True)}


def _objects(url: str, temp_dir: str | None) -> list[tuple[Remote, bool]]:
    """And whether each was named."""
    address, name = Address.of(url), name_of(url)
    if address.is_web:
        return [(_on_web(name, address, temp_dir), True)]
    listed = []
    for about, named in _in_bucket(name, address):
        key = about["path"]
        where = f"{address.root}/{key}", Address(address.root, key)
        listed.append((Remote(*where, about["size"], version_of(about)), named))
    return listed


def _on_web(name: str, address: Address, temp_dir: str | None) -> Remote:
    def first_byte(store: Any) -> About | None:
        """A signed link allows no HEAD, and only a range shows that ranges work."""
        try:
            answer = obstore.get(store, "", options={"range": (0, 1)})
        except FAILURES as error:
            if status_of(error) not in (0, 416) or is_unreachable(error):
                raise
            return None
        check_encoding(name, answer.attributes.get("Content-Encoding"))
        return answer.meta

    try:
        about = explained(name, lambda: address.ask(first_byte))
    except Refused as refusal:
        if "*" in name or name.endswith("/"):
            raise Refused(f"{refusal}. A web server cannot be listed: name each file") from None
        raise
    if about and (version := version_of(about)):
        return Remote(name, address, about["size"], version)
    copy = Copy(name, address, temp_dir)
    return Remote(name, address, copy.size, copy.checksum, copy)


def _in_bucket(name: str, address: Address) -> list[tuple[About, bool]]:
    """A name that exists is never a pattern, whatever brackets it holds."""
    key = address.key

    def listing(store: Any) -> list[tuple[About, bool]]:
        if (found := _under(store, key.rstrip("/"))) or not glob.has_magic(key):
            return found
        slash = "/" * key.endswith("/")  # which asks for folders alone
        matches = _matches(store, "", key.rstrip("/").split("/"))
        for path, about in sorted(matches, key=lambda x: x[0] + slash):
            found += [(about, True)] * (not slash) if about else _under(store, path)
        return found

    failure = Refused(f"{name}: no such object or prefix")
    if key and not key.endswith("/"):
        try:
            return [(explained(name, lambda: address.ask(lambda x: obstore.head(x, key))), True)]
        except Refused as refusal:  # a prefix is no object, and some deny rather than say so
            if not isinstance(refusal, NotFound) and not glob.has_magic(key):
                failure = refusal
    if not (found := explained(name, lambda: address.ask(listing))):
        raise failure
    return found


def _under(store: Any, folder: str) -> list[tuple[About, bool]]:
    """Without ignored objects, and the empty ones that stand for folders."""
    found = obstore.list(store, folder or None).collect()
    steps = [x["path"].split("/") for x in found]
    folders = {folder, *("/".join(x[:end]) for x in steps for end in range(len(x)))}
    depth = len(folder.split("/")) if folder else 0
    return [
        (about, False)
        for path, about in sorted(zip(steps, found, strict=True), key=lambda x: x[0])
        if (about["size"] or about["path"] not in folders)
        and not is_ignored("/".join(path[depth:]))
    ]


def _matches(store: Any, folder: str, patterns: list[str]) -> Iterator[Match]:
    """A folder at a time, so that a pattern does not list the whole of a large bucket."""
    pattern, *rest = patterns
    if rest and not glob.has_magic(pattern):
        yield from _matches(store, f"{folder}/{pattern}".lstrip("/"), rest)
        return
    if pattern == "**" and rest:
        yield from _matches(store, folder, rest)
        rest = patterns
    found = obstore.list_with_delimiter(store, folder or None)
    inside: list[Match] = [(x["path"], x) for x in found["objects"] if x["path"] != folder]
    for path, about in (*inside, *((x, None) for x in found["common_prefixes"])):
        last = path.rpartition("/")[2]
        if not fnmatch.fnmatchcase(last, pattern) or (last[0] == "." and pattern[0] != "."):
            continue
        if not rest:
            yield path, about
        elif not about:
            yield from _matches(store, path, rest)
