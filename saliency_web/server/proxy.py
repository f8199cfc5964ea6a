"""Running behind a reverse proxy: the site's public address, and the client's real one."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

# Loopback and private networks. An address in them may be a proxy that many people share.
PRIVATE_NETWORKS = [
    ip_network(network)
    for network in (
        "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10",
        "::1/128", "fc00::/7",
    )
]  # fmt: skip


class AtPublicAddress(MiddlewareMixin):
    """Takes the scheme and the sub-path from SALIENCY_PUBLIC_URL, so a proxy needs no headers."""

    def process_request(self, request: HttpRequest) -> None:
        if settings.IS_HTTPS and request.headers.get("X-Forwarded-Proto") != "http":
            request.META["wsgi.url_scheme"] = "https"
        prefix = settings.FORCE_SCRIPT_NAME
        if prefix and f"{request.path_info}/".startswith(f"{prefix}/"):
            request.path_info = request.path_info.removeprefix(prefix) or "/"
            request.path = prefix + request.path_info


def client_address(request: HttpRequest) -> IPv4Address | IPv6Address:
    """Returns the client's IP address.

    X-Forwarded-For is trusted only from a private network, and only its last entry, since the
    client can forge the earlier ones.
    """
    peer = _parsed(request.META.get("REMOTE_ADDR", "")) or ip_address("127.0.0.1")
    forwarded = _parsed(request.headers.get("X-Forwarded-For", "").rpartition(",")[2])
    return forwarded if forwarded and is_nearby(peer) else peer


def is_nearby(address: IPv4Address | IPv6Address) -> bool:
    """Returns whether the address is on this machine or on a private network."""
    return any(address in network for network in PRIVATE_NETWORKS)


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
