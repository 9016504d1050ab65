"""What the operator decides about fetching, and the Scrapy settings that follow from it."""

from dataclasses import dataclass
from typing import Any

from crawlers import opt_outs

UNUSED = (
    "offsite.OffsiteMiddleware",
    "httpauth.HttpAuthMiddleware",
    "downloadtimeout.DownloadTimeoutMiddleware",  # Each request has its own time-out.
    "stats.DownloaderStats",
)


@dataclass(frozen=True)
class Rules:
    user_agent: str
    delay: float | None  # None for the default: a second, and nothing on this machine
    timeout: float
    trusted_hosts: tuple[str, ...]
    honour_noindex: bool

    @property
    def opt_outs(self) -> frozenset[str]:
        """The robots directives that keep a photo out."""
        return opt_outs.AI | opt_outs.INDEXING if self.honour_noindex else opt_outs.AI


def scrapy_settings(rules: Rules) -> dict[str, Any]:
    return {
        "USER_AGENT": rules.user_agent,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "*/*"},
        "DOWNLOAD_TIMEOUT": rules.timeout,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "ftp", "s3")),
        "TWISTED_DNS_RESOLVER": "scrapy.resolver.CachingHostnameResolver",
        "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "EXTENSIONS_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": dict.fromkeys(f"scrapy.downloadermiddlewares.{name}" for name in UNUSED),
        "LOG_ENABLED": False,
        "LOG_INSTALL_ROOT_HANDLER": False,
        # The fetcher does these itself, since every redirect and retry must pass the guard and wait its turn.
        "REDIRECT_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "RETRY_ENABLED": False,
        "ROBOTSTXT_OBEY": False,
        "CONCURRENT_REQUESTS": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 64,
    }
