"""Where patient data may go. Everything here is decided from names alone, before any connection."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from mfarm.core.errors import InputError

_RULE = (
    "PhysioNet forbids sending MIMIC data, or anything derived from it, to a service unless you have verified "
    "that it keeps nothing, trains on nothing and lets no person review it "
    "(https://physionet.org/news/post/llm-responsible-use). Other patient records have rules of their own."
)


@dataclass(frozen=True)
class Destination:
    """A host that would see the prompts."""

    address: str = field(repr=False)  # a URL, `host:port` or a name; a proxy's may hold a password
    role: str = ""  # if it is not the model's own host


@dataclass(frozen=True)
class Guard:
    """Where one run's cases may go."""

    private: bool = True  # False for the built-in cases, which may go anywhere
    allowed: tuple[str, ...] = ()  # the hosts that the user named

    def require(self, destinations: Iterable[Destination]) -> None:
        """Refuse to send a user's cases to a host that is not allowed."""
        if not self.private:
            return
        for place in destinations:
            host = host_of(place.address)
            if not is_allowed(host, self.allowed):
                role = f", {place.role}" if place.role else ""
                raise InputError(
                    f"Your cases would go to {host}{role}, which is not this machine. Nothing was sent. {_RULE} "
                    f"If {host} may have them, add --allow-remote {host}"
                )


def is_this_machine(host: str) -> bool:
    """No name is looked up: where a name points can change between the check and the request."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_loopback or address.is_unspecified


def is_allowed(host: str, allowed: Collection[str]) -> bool:
    """Whether it is this machine, or the user named it."""
    return is_this_machine(host) or host.rstrip(".") in {host_of(name).rstrip(".") for name in allowed}


def host_of(address: str) -> str:
    """The host of a URL, of `host:port`, or of a bare name or IP address."""
    with suppress(ValueError):
        return str(ip_address(address))
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        raise InputError("A host in --allow-remote or in a proxy setting is not a valid address.") from None
