"""Posting to an address that a user chose, without letting it reach the server's own network."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2
from django.conf import settings

from webser.engine.errors import WebserError

_SECONDS = 10
_NAT64 = ip_network("64:ff9b::/96")
_PUBLIC_IPV6 = ip_network("2000::/3")


def may_reach(address: IPv4Address | IPv6Address) -> bool:
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return may_reach(inner)
        return address.is_global and address in _PUBLIC_IPV6
    return address.is_global and not address.is_multicast


def parse(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    except httpx2.InvalidURL, UnicodeError:
        pass
    raise WebserError("Give a whole address that starts with https:// or http://.")


def addresses_of(url: httpx2.URL) -> list[str]:
    """Those that may be reached. An unknown name is refused like a private one, which it may be."""
    try:
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError:
        found = []
    if allowed := [str(at[0]) for *_, at in found if may_reach(ip_address(at[0]))]:
        return allowed
    raise WebserError(
        f"{url.host} has no public address. The server's operator can allow a private one "
        "with WEBSER_WEBHOOK_NETWORKS."
    )


async def post(text: str, body: bytes, headers: dict[str, str]) -> int:
    """The answer's status. Its body is never read, and a redirect never followed."""
    url = parse(text)
    # A proxy from the environment would look the name up again.
    context = httpx2.create_ssl_context()
    client = httpx2.AsyncClient(
        trust_env=False, verify=context, timeout=httpx2.Timeout(None, connect=4)
    )
    try:
        async with client, asyncio.timeout(_SECONDS):
            for address in await asyncio.to_thread(addresses_of, url):
                # To the very address that was checked, as the name's next answer could be another.
                request = client.stream(
                    "POST",
                    url.copy_with(host=address),
                    content=body,
                    headers=headers | {"Host": url.netloc.decode()},
                    extensions={"sni_hostname": url.raw_host.decode()},
                )
                try:
                    async with request as response:
                        return response.status_code
                except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                    failure = str(error) or "timed out"
    except TimeoutError:
        raise WebserError(f"No answer came within {_SECONDS} s.") from None
    except httpx2.HTTPError:
        raise WebserError("The connection broke, or the answer was not HTTP.") from None
    raise WebserError(f"No connection: {failure[:200]}")
