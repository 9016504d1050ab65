"""The crawler's speed beside bare Scrapy spiders, with many hosts, and its memory as a site grows.

    python -m benchmarks.crawl [--pages 2000] [--large 20000] [--hosts 20]

All crawl one generated loopback site with no delay. dishlens reads, decodes and stores each page and its photo.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.crawlers.sites import Reply, Seen, Site, photo, recipe_page, sitemap

URLS_PER_SITEMAP = 2000
RIVALS = {
    "same": "fetches the same pages and photos, and parses nothing",
    "pages": "fetches the pages alone, and parses nothing",
    "scrapers": "fetches the pages alone, and runs recipe-scrapers",
}
HOST_DELAY, PAGES_A_HOST = 0.5, 20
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


def run_bare_spider(rival: str, url: str) -> None:
    from scrapy import Request
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.spiders import SitemapSpider

    class Bare(SitemapSpider):
        name = "bare"
        sitemap_urls = (f"{url}/sitemap.xml",)

        def parse(self, response: Any, **_: Any) -> Iterator[Any]:
            if rival == "scrapers":
                from recipe_scrapers import scrape_html

                page = scrape_html(response.text, response.url, supported_only=False)
                yield {field: getattr(page, field)() for field in ("title", "ingredients", "instructions", "image")}
            elif rival == "same" and "/recipes/" in response.url:
                yield Request(response.url.replace("/recipes/", "/photos/") + ".jpg")
            else:
                yield {}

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


def compare(site: Site, pages: int, menu_items: int, rivals: Iterable[str]) -> Cost:
    serve(site, pages, menu_items)
    ours = dishlens(site, pages)
    print(f"{pages:,} pages with {menu_items} menu items: {pages / ours.cpu_seconds:.0f} a CPU second", flush=True)
    for rival in rivals:
        bare = measure(["-m", "benchmarks.crawl", "--bare", rival, site.url], pages)
        ratios = f"{bare.cpu_seconds / ours.cpu_seconds:.2f}x ({bare.seconds / ours.seconds:.2f}x by the clock)"
        print(f"  {ratios} a spider that {RIVALS[rival]}", flush=True)
    return ours


def compare_hosts(count: int) -> None:
    """By the clock, with the command's start."""
    rates = []
    for hosts in (1, count):
        with ExitStack() as stack:
            workspace = stack.enter_context(tempfile.TemporaryDirectory())
            Path(workspace, "dishlens.toml").write_text(f"[crawl]\ndelay = {HOST_DELAY}")
            sites = [stack.enter_context(Site()) for _ in range(hosts)]
            for site in sites:
                serve(site, PAGES_A_HOST, menu_items=0)
            command = ["-m", "dishlens", "crawl", *(site.url for site in sites), "--json", "--workspace", workspace]
            rates.append(hosts * PAGES_A_HOST / measure(command, hosts * PAGES_A_HOST).seconds)
    print(
        f"{count} hosts, with a delay of {HOST_DELAY} s on each: {rates[1] / rates[0]:.1f}x one host's pages a second"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--large", type=int, default=20_000, help="0 skips the memory run")
    parser.add_argument("--hosts", type=int, default=20, help="0 skips the run with many hosts")
    parser.add_argument("--bare", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        run_bare_spider(*options.bare)
        return
    if options.hosts:
        compare_hosts(options.hosts)
    with Site() as site:
        small = compare(site, options.pages, 0, RIVALS)
        compare(site, options.pages, 200, ["same", "scrapers"])
        if options.large:
            serve(site, options.large, menu_items=0)
            large = dishlens(site, options.large)
            print(
                f"Peak memory: {small.peak_mb:.0f} MB at {options.pages:,} pages, {large.peak_mb:.0f} MB at "
                f"{options.large:,}; {options.large / large.cpu_seconds:.0f} pages a CPU second there"
            )


if __name__ == "__main__":
    main()
