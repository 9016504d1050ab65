"""The crawler's speed beside a bare Scrapy spider that runs recipe-scrapers, and its memory as a site grows.

    python -m benchmarks.crawl [--pages 2000] [--large 20000]

Both crawl one generated loopback site with no delay. Only dishlens also fetches, decodes and stores the photos.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tests.crawlers.sites import Reply, Seen, Site, photo, recipe_page, sitemap

URLS_PER_SITEMAP = 2000
MENU_ITEM = '<li class="menu-item"><a href="/tags/{0}" title="Tag {0}"><span>More dishes with tag {0}</span></a></li>'


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def serve(site: Site, pages: int, menu_items: int) -> None:
    menu = "".join(map(MENU_ITEM.format, range(menu_items)))

    def answer(request: Seen) -> Any:
        _, kind, name = f"{request.path}/".split("/")[:3]
        number = int(name.partition(".")[0] or 0)
        if kind == "sitemaps":
            numbers = range(number, min(number + URLS_PER_SITEMAP, pages))
            return sitemap({f"{site.url}/recipes/{n}": "2025-01-01" for n in numbers})
        if kind == "recipes":
            return recipe_page(number, body=f"<ul>{menu}</ul>")
        return photo(number) if kind == "photos" else Reply(status=404)

    shards = dict.fromkeys(f"{site.url}/sitemaps/{first}.xml" for first in range(0, pages, URLS_PER_SITEMAP))
    site.routes, site.fallback = {"/sitemap.xml": sitemap(shards, "sitemap")}, answer


def run_bare_spider(url: str) -> None:
    from recipe_scrapers import scrape_html
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.spiders import SitemapSpider

    class Bare(SitemapSpider):
        name = "bare"
        sitemap_urls = (f"{url}/sitemap.xml",)

        def parse(self, response: Any, **_: Any) -> Iterator[dict[str, Any]]:
            page = scrape_html(response.text, response.url, supported_only=False)
            yield {field: getattr(page, field)() for field in ("title", "ingredients", "instructions", "image")}

    off = ("LOG_ENABLED", "COOKIES_ENABLED", "TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED", "HTTPPROXY_ENABLED")
    process = AsyncCrawlerProcess(dict.fromkeys(off, False))
    crawler = process.create_crawler(Bare)
    process.crawl(crawler)
    process.start()
    print(json.dumps({"added": crawler.stats.get_value("item_scraped_count")}))


def measure(arguments: list[str], pages: int) -> Cost:
    """The whole command, with its start and its children."""
    started = time.monotonic()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read() if process.stdout else b""
        usage = os.wait4(process.pid, 0)[2]
    if json.loads(output)["added"] != pages:
        raise SystemExit(f"Expected {pages} recipes, got {output!r}")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def dishlens(site: Site, pages: int) -> Cost:
    with tempfile.TemporaryDirectory() as workspace:
        return measure(["-m", "dishlens", "crawl", site.url, "--json", "--workspace", workspace], pages)


def compare(site: Site, pages: int, menu_items: int) -> Cost:
    serve(site, pages, menu_items)
    ours, bare = dishlens(site, pages), measure(["-m", "benchmarks.crawl", "--bare", site.url], pages)
    print(
        f"{pages:,} pages with {menu_items} menu items: {pages / ours.cpu_seconds:.0f} pages a CPU second, "
        f"bare {pages / bare.cpu_seconds:.0f}; ratio {bare.cpu_seconds / ours.cpu_seconds:.2f} "
        f"({bare.seconds / ours.seconds:.2f} by the clock)",
        flush=True,
    )
    return ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--large", type=int, default=20_000, help="0 skips the memory run")
    parser.add_argument("--bare", metavar="URL", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        run_bare_spider(options.bare)
        return
    with Site() as site:
        small = compare(site, options.pages, menu_items=0)
        compare(site, options.pages, menu_items=200)
        if options.large:
            serve(site, options.large, menu_items=0)
            large = dishlens(site, options.large)
            print(
                f"Peak memory: {small.peak_mb:.0f} MB at {options.pages:,} pages, {large.peak_mb:.0f} MB at "
                f"{options.large:,}; {options.large / large.cpu_seconds:.0f} pages a CPU second there"
            )


if __name__ == "__main__":
    main()
