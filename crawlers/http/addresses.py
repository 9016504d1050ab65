"""Keep links and redirects away from this machine and its network."""

import asyncio
import socket
import time
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from scrapy.resolver import dnscache
from twisted.internet import address as twisted

from crawlers.records import FetchError, Outcome

SECONDS_CACHED = 300
NAT64 = IPv6Network("64:ff9b::/96")
GLOBAL_UNICAST = IPv6Network("2000::/3")

Address = IPv4Address | IPv6Address


def is_public(address: Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    inner = IPv4Address(address.packed[-4:]) if address in NAT64 else address.ipv4_mapped or address.sixtofour
    return is_public(inner) if inner else address.is_global and address in GLOBAL_UNICAST


class AddressGuard:
    """Lets a host through if all its addresses are public, or if the user named it."""

    def __init__(self, trusted: Collection[str]) -> None:
        self._trusted = {host.lower() for host in trusted}
        self._known: dict[str, tuple[float, list[Address]]] = {}

    async def admit(self, host: str) -> list[Address]:
        """Check the host, and make Scrapy connect to the very addresses checked, whatever DNS says next."""
        expires, addresses = self._known.get(host, (0, []))
        if expires < time.monotonic():
            addresses = await _resolve(host)
            self._known[host] = (time.monotonic() + SECONDS_CACHED, addresses)
        if host not in self._trusted and not all(map(is_public, addresses)):
            advice = f'to allow it, set `private_hosts = ["{host}"]` under [crawl] in dishlens.toml'
            raise FetchError(Outcome.ADDRESS_REFUSED, f"{host} is a private address; {advice}")
        dnscache[host] = [
            (twisted.IPv4Address if address.version == 4 else twisted.IPv6Address)("TCP", str(address), 0)
            for address in addresses
        ]
        return addresses


async def _resolve(host: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise FetchError(Outcome.FAILED, f"the host name {host} cannot be resolved") from error
    return [ip_address(entry[4][0]) for entry in found]
