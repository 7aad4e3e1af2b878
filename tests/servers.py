"""Servers on loopback for sources at URLs, and an environment that leads nowhere else."""

import contextlib
import gzip
import logging
import os
import re
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

TOKEN = "dummy-token"


def confine(patch, web, s3=None):
    """Dummy credentials. Every endpoint, and every machine's metadata service, is one of ours."""
    for name in list(os.environ):
        if re.match("AWS_|GOOGLE_|GCE_|SERVICE_ACCOUNT$|.*_PROXY$", name.upper()):
            patch.delenv(name)
    settings = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_ENDPOINT_URL": s3 or web.url,
        "AWS_METADATA_ENDPOINT": web.url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": web.url,  # for boto3, as are the next three
        "BOTO_CONFIG": os.devnull,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "GOOGLE_BASE_URL": web.url,
        "GOOGLE_SERVICE_ACCOUNT_KEY": (
            '{"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": true}'
        ),
        "GOOGLE_BEARER_TOKEN": TOKEN,
        "no_proxy": "*",
    }
    settings |= dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_ROOT"), web.host)
    for name, value in (settings | {"GCE_METADATA_IP": web.host}).items():
        patch.setenv(name, value)


class Web(ThreadingHTTPServer):
    """A folder's files. Each folder in it is also a bucket of Google's XML API."""

    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.host = folder, f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.reset()

    def reset(self):
        self.quirks, self.requests, self.sent = set(), [], 0
        self.before = lambda request: None  # it may answer instead, with a status and headers

    def handle_error(self, *_):
        """A client may hang up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        url = urlsplit(self.path)
        path, query = self.server.folder / unquote(url.path)[1:], parse_qs(url.query)
        if answer := self.server.before(self):
            self._answer(*answer)
        elif "list-type" in query and path.is_dir():
            self._list(path, query.get("prefix", [""])[0], "delimiter" in query)
        elif path.is_file():
            self._file(path)
        else:
            self._answer(404, {})

    do_HEAD = do_PUT = do_GET

    def _answer(self, status, headers, body=b""):
        self._start(status, headers | {"Content-Length": len(body)})
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _list(self, bucket, prefix, is_shallow):
        items = {}
        for path in sorted(x for x in bucket.rglob("*") if x.is_file()):
            if not (key := path.relative_to(bucket).as_posix()).startswith(prefix):
                continue
            if is_shallow and (end := key.find("/", len(prefix)) + 1):
                items[f"<CommonPrefixes><Prefix>{escape(key[:end])}</Prefix></CommonPrefixes>"] = 0
                continue
            when = time.strftime("%Y-%m-%dT%H:%M:%S.123Z", time.gmtime(path.stat().st_mtime))
            about = f"<Size>{path.stat().st_size}</Size><LastModified>{when}</LastModified>"
            about += f"<Key>{escape(key)}</Key><ETag>{_etag(path)}</ETag>"
            items[f"<Contents>{about}</Contents>"] = 0
        self._answer(200, {}, f"<ListBucketResult>{''.join(items)}</ListBucketResult>".encode())

    def _file(self, path):
        quirks, size, headers = self.server.quirks, path.stat().st_size, {}
        if "no etag" not in quirks:
            headers["ETag"] = "W/" * ("weak etag" in quirks) + _etag(path)
        if "no date" not in quirks:
            headers["Last-Modified"] = formatdate(path.stat().st_mtime, usegmt=True)
        if "stored gzip" in quirks:  # Google unpacks it, with no ranges, unless gzip is accepted
            headers["Content-Encoding"] = "gzip"
            assert "gzip" in self.headers["Accept-Encoding"]
        if quirks & {"no length", "gzip"}:
            body = path.read_bytes()
            if "gzip" in quirks:
                body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
            self._start(200, headers | {"Transfer-Encoding": "chunked"})
            return self._send(b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        start, end, status = 0, size, 200
        if "no ranges" not in quirks:
            headers["Accept-Ranges"] = "bytes"
            if asked:
                start, end, status = int(asked[1]), min(int(asked[2] or size) + 1, size), 206
                if start >= size:
                    return self._answer(416, {})
                headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        self._start(status, headers | {"Content-Length": end - start})
        if self.command != "HEAD":
            with path.open("rb") as file:
                file.seek(start)
                self._send(file.read(end - start))
        return None

    def _send(self, body):
        quirks = self.server.quirks
        if len(body) > 1000 and quirks & {"drops once", "drops"}:
            quirks.discard("drops once")
            body, self.close_connection = body[:100], True
        self.server.sent += len(body)
        self.wfile.write(body)


def _etag(path):
    return f'"{path.stat().st_mtime_ns:x}-{path.stat().st_size:x}"'


@contextlib.contextmanager
def moto(patch, web):
    """An S3 server of another make as the endpoint, and a client of it."""
    import boto3
    from moto.server import ThreadedMotoServer

    patch.setattr(logging.getLogger("werkzeug"), "disabled", True)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    try:
        confine(patch, web, s3=(url := f"http://127.0.0.1:{server.get_host_and_port()[1]}"))
        yield boto3.Session().client("s3", "us-east-1", endpoint_url=url)
    finally:
        server.stop()


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
