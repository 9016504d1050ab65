"""Loopback sites for the crawler's tests. Each records its requests, and serves what a test puts on it."""

import hashlib
import io
import json
import random
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    cut_off: bool = False


@dataclass
class Seen:
    path: str
    headers: dict
    time: float
    status: int = 0


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def in_turn(*replies):
    """Each reply once, and then the last for ever."""
    remaining = list(replies)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def photo(seed, kind="JPEG"):
    file = io.BytesIO()
    Image.frombytes("RGB", (8, 8), random.Random(seed).randbytes(192)).resize((64, 48)).save(file, kind)
    return file.getvalue()


def recipe_page(number, head="", body="", **changes):
    recipe = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": f"Dish {number}",
        "image": f"/photos/{number}.jpg",
        "recipeIngredient": [f"{number} g flour", "2 eggs", "salt"],
        "recipeInstructions": [{"@type": "HowToStep", "text": f"Stir {number} times."}],
        "recipeCategory": "Dinner",
        **changes,
    }
    markup = json.dumps({key: value for key, value in recipe.items() if value is not None})
    return f'<html><head>{head}<script type="application/ld+json">{markup}</script></head><body>{body}</body></html>'


def sitemap(entries, tag="url"):
    """`entries` maps each URL to its lastmod, or to None."""
    root = "urlset" if tag == "url" else "sitemapindex"
    rows = (
        f"<{tag}><loc>{url}</loc>{f'<lastmod>{lastmod}</lastmod>' if lastmod else ''}</{tag}>"
        for url, lastmod in entries.items()
    )
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(rows)}</{root}>'


class Site(ThreadingHTTPServer):
    """`routes` maps a path to a body, a Reply, or a function of the request. `fallback` answers the other paths."""

    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.routes = {
            "/sitemap.xml": lambda request: sitemap({self.url + path: day for path, day in self.listed.items()})
        }
        self.fallback = Reply(status=404)
        self.listed = {}
        self.requests = []
        self.etags = True
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def add_recipes(self, numbers, lastmod="2025-01-01", **changes):
        for number in numbers:
            self.routes[f"/recipes/{number}"] = recipe_page(number, **changes)
            self.routes[f"/photos/{number}.jpg"] = photo(number)
            self.listed[f"/recipes/{number}"] = lastmod

    def asked(self, prefix="/", status=None):
        return [seen.path for seen in self.requests if seen.path.startswith(prefix) and status in (None, seen.status)]

    def handle_error(self, request, client_address):
        """A crawler that is killed, or that refuses a body, hangs up in mid-answer."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, time.monotonic())
        self.server.requests.append(seen)
        reply = self.server.routes.get(self.path, self.server.fallback)
        reply = reply(seen) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        seen.status, headers = reply.status, dict(reply.headers)
        if self.server.etags and reply.status == 200:
            headers["ETag"] = f'"{hashlib.md5(body).hexdigest()}"'
            if seen.headers.get("if-none-match") == headers["ETag"]:
                seen.status, body = 304, b""
        time.sleep(reply.delay)
        self.send_response(seen.status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut_off else body)
        self.close_connection = reply.cut_off

    def log_message(self, *arguments):
        pass
