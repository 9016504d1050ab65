"""Keep links and redirects away from this machine and its network."""

import asyncio
import re
import socket
import time
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any, NamedTuple
from urllib.request import getproxies, proxy_bypass

from scrapy.resolver import dnscache
from twisted.internet import address as twisted

from crawlers.records import FetchError, Outcome
from crawlers.urls import host_of

SECONDS_CACHED = 300
NAT64 = IPv6Network("64:ff9b::/96")
GLOBAL_UNICAST = IPv6Network("2000::/3")
TOP_LEVEL = re.compile(r"[a-z]{2,}|xn--[a-z0-9-]+")
PRIVATE_ENDINGS = ("localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "arpa", "svc")

Address = IPv4Address | IPv6Address


def is_public(address: Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    inner = IPv4Address(address.packed[-4:]) if address in NAT64 else address.ipv4_mapped or address.sixtofour
    return is_public(inner) if inner else address.is_global and address in GLOBAL_UNICAST


class Reach(NamedTuple):
    is_local: bool  # On this machine
    is_public: bool


class AddressGuard:
    """Lets a host through if all its addresses are public, or if the user named it.

    Where only a proxy can resolve it, the name must be one that the public DNS could hold.
    """

    def __init__(self, trusted: Collection[str]) -> None:
        self._trusted = {host.lower() for host in trusted}
        self._known: dict[str, tuple[float, Reach, list[Any]]] = {}

    async def admit(self, url: str) -> Reach:
        """Check the host, and make Scrapy connect to the very addresses checked, whatever DNS says next."""
        host = host_of(url)
        if host not in self._known or self._known[host][0] < time.monotonic():
            self._known[host] = time.monotonic() + SECONDS_CACHED, *await self._look_up(host, url.partition(":")[0])
        _, reach, pinned = self._known[host]
        if host not in self._trusted and not (reach.is_public and (pinned or _may_be_public(host))):
            advice = f'to allow it, set `private_hosts = ["{host}"]` under [crawl] in dishlens.toml'
            raise FetchError(Outcome.ADDRESS_REFUSED, f"{host} is a private address; {advice}")
        dnscache[host] = pinned  # With none, a request that went past the proxy could connect to nothing.
        return reach

    async def _look_up(self, host: str, scheme: str) -> tuple[Reach, list[Any]]:
        try:
            addresses = await _resolve(host)
        except FetchError:
            if scheme not in getproxies() or proxy_bypass(host):
                raise
            return Reach(is_local=False, is_public=True), []
        pinned = [
            (twisted.IPv4Address if each.version == 4 else twisted.IPv6Address)("TCP", str(each), 0)
            for each in addresses
        ]
        return Reach(all(each.is_loopback for each in addresses), all(map(is_public, addresses))), pinned


def _may_be_public(host: str) -> bool:
    *labels, last = host.rstrip(".").split(".")
    return bool(labels) and last not in PRIVATE_ENDINGS and bool(TOP_LEVEL.fullmatch(last))


async def _resolve(host: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise FetchError(Outcome.FAILED, f"the host name {host} cannot be resolved") from error
    return [ip_address(entry[4][0]) for entry in found]
