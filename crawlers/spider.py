"""The Scrapy spider. It lends its engine to the crawls of some sites, which run side by side."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from crawlers.http.fetcher import Network
from crawlers.http.rules import scrapy_settings
from crawlers.records import HostUnavailable
from crawlers.site_crawl import Job, SiteCrawl


def run_spider(jobs: Sequence[Job]) -> list[HostUnavailable | None]:
    """Crawl to the end, and give what stopped each site. Scrapy's reactor allows one call per process."""
    process = AsyncCrawlerProcess(scrapy_settings(jobs[0].rules))
    logging.getLogger("scrapy").setLevel(logging.WARNING)  # It would make a record of each request, for no one.
    ended: list[Any] = []
    task = process.crawl(process.create_crawler(RecipeSpider), jobs=jobs, ended=ended)
    process.start(install_signal_handlers=False)
    task.result()
    if error := next((each for each in ended if each and not isinstance(each, HostUnavailable)), None):
        raise error
    return ended


class RecipeSpider(Spider):
    name = "recipes"

    jobs: Sequence[Job]
    ended: list[BaseException | None]

    async def start(self) -> AsyncIterator[Any]:
        network = Network(self.crawler.engine.download_async)
        crawls = (SiteCrawl(job, network).run() for job in self.jobs)
        self.ended += await asyncio.gather(*crawls, return_exceptions=True)  # Scrapy would only log an error.
        return
        yield  # Scrapy wants a generator, though no request goes through its scheduler.
