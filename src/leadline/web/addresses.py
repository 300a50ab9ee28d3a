"""Where a host name leads, and whether that is on the public internet."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Gives a host name's IP addresses, best first, or raises OSError."""

_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"), ip_network("::/96"))


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def is_public(address: str) -> bool:
    """False for this machine, private and link-local networks and reserved ranges, also when wrapped in IPv6."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        ip = IPv4Address(ip.packed[-4:]) if any(ip in network for network in _CARRY_IPV4) else ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast
