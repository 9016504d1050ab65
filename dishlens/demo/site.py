"""Serve the generated recipes on loopback, as a site with robots.txt, a sitemap and schema.org markup."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from dishlens.demo.pictures import draw_photo
from dishlens.demo.recipes import DemoRecipe, generate_recipe

RECIPES = 400
HTML = "text/html; charset=utf-8"


@contextmanager
def serving(recipes: int = RECIPES) -> Iterator[str]:
    """Yield the site's URL, on a port that the system picks."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, recipes)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, recipes: int, *arguments: Any) -> None:
        self._numbers = range(1, recipes + 1)
        super().__init__(*arguments)

    def do_GET(self) -> None:
        found = self._content(f"http://127.0.0.1:{self.connection.getsockname()[1]}")
        if found is None:
            self.send_error(404)
            return
        kind, body = found
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _content(self, site: str) -> tuple[str, bytes] | None:
        if self.path == "/robots.txt":
            return "text/plain", f"User-agent: *\nAllow: /\nSitemap: {site}/sitemap.xml\n".encode()
        if self.path == "/sitemap.xml":
            urls = "".join(
                f"<url><loc>{site}/recipe/{n}</loc><lastmod>2025-01-01</lastmod></url>" for n in self._numbers
            )
            return "text/xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'.encode()
        if self.path == "/":
            links = "".join(f'<li><a href="/recipe/{n}">{escape(generate_recipe(n).title)}</a>' for n in self._numbers)
            return HTML, f"<!doctype html><title>Generated recipes</title><ul>{links}</ul>".encode()
        match = re.fullmatch(r"/(recipe|photo)/(\d{1,9})(?:\.jpg)?", self.path)
        if match and int(match[2]) in self._numbers:
            recipe = generate_recipe(int(match[2]))
            return (HTML, _page(recipe).encode()) if match[1] == "recipe" else ("image/jpeg", draw_photo(recipe))
        return None

    def log_message(self, format: str, *arguments: Any) -> None:
        """The crawl reports what it fetched."""


def _page(recipe: DemoRecipe) -> str:
    photo = f"/photo/{recipe.number}.jpg"
    markup = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": recipe.title,
        "image": photo,
        "recipeCategory": recipe.dish,
        "recipeIngredient": recipe.lines,
        "recipeInstructions": [{"@type": "HowToStep", "text": step} for step in recipe.steps],
    }
    items = "".join(f"<li>{escape(line)}" for line in recipe.lines)
    return (
        f'<!doctype html><html lang="en"><title>{escape(recipe.title)}</title>'
        f'<script type="application/ld+json">{json.dumps(markup)}</script>'
        f'<h1>{escape(recipe.title)}</h1><p>This recipe is generated.</p><img src="{photo}" alt=""><ul>{items}</ul>'
    )
