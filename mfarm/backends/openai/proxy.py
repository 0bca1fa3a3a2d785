"""The proxy that the environment names for an address. The guard and the connection both use this answer."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from mfarm.backends.guard import host_of, is_this_machine
from mfarm.core.errors import InputError


def proxy_for(url: str) -> str | None:
    """This machine is reached without one, or the cases would leave it."""
    address, host, proxies = urlsplit(url), host_of(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or is_this_machine(host) or proxy_bypass(host):
        return None
    port = address.port or (443 if address.scheme == "https" else 80)
    exempt = proxies.get("no", "").lower().replace(",", " ").split()
    if any(_covers(entry, host, port) for entry in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def check_proxy(proxy: str) -> None:
    with suppress(ValueError):  # its message may hold the password
        parts = urlsplit(proxy)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    raise InputError("The proxy's address must look like http://host:port.")


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY names this host. Python itself reads no ports, `*.` or ranges."""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    name = entry.removesuffix(f":{port}").strip("[]")
    if name.startswith("*."):
        return host.endswith(name[1:])
    name = name.lstrip(".")
    return name in ("*", host) or host.endswith(f".{name}")
