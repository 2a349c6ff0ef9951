"""What sources may read, and with which credentials. Only the operator decides that, in the environment."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from typing import Self

import httpx

from faqmatch.errors import InvalidInputError

ALLOW = "FAQMATCH_SOURCE_ALLOW"
CREDENTIALS = "FAQMATCH_SOURCE_CREDENTIALS"

_PORTS = {"http": 80, "https": 443}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python counts parts of these as global: protocol assignments, 6to4 relays, Azure's host services and documentation.
_NOT_PUBLIC = [*map(ip_network, ["192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16", "3fff::/20"])]


class NotAllowedError(InvalidInputError):
    """A source names a private address or a folder that the operator has not allowed."""

    code = "source_not_allowed"


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Whether an IP address is one of the open internet. An IPv4 address within an IPv6 one counts as itself."""
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in one for one in _NOT_PUBLIC)


def is_address(location: str) -> bool:
    """Any other location is a path."""
    return bool(re.match(r"\s*[a-zA-Z][\w+.-]+://", location))


def parse_address(address: str, base: httpx.URL | None = None) -> httpx.URL:
    """No error repeats the address, because it may hold a password."""
    try:
        url = (base.join(address.strip()) if base else httpx.URL(address.strip())).copy_with(fragment=None)
        is_valid = url.scheme in _PORTS and url.host and 0 < port_of(url) < 65_536
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise InvalidInputError("The address is not that of a web page.", "Write it in full, starting with https://.")
    if url.userinfo:
        remedy = f"Leave them out. The operator can give credentials in {CREDENTIALS}."
        raise InvalidInputError("The address holds a user name or a password.", remedy)
    return url


def port_of(url: httpx.URL) -> int:
    return url.port or _PORTS[url.scheme]


@dataclass(frozen=True)
class Access:
    """A host is a name, an IP address or a network. A name or an address may have a port."""

    hosts: tuple[str, ...] = ()
    folders: tuple[Path, ...] = ()
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)  # Each is an Authorization header.
    private_hosts: tuple[str, ...] = ()  # The operator listed these, and did not just name them in a command.

    @classmethod
    def from_environment(cls) -> Self:
        pairs = [item.partition("=") for item in _listed(CREDENTIALS)]
        if not all(re.fullmatch(r"[\w.:\[\]-]+", host) and re.fullmatch(r"\w+ [!-~]+", one) for host, _, one in pairs):
            remedy = "Write each as HOST=Bearer TOKEN or HOST=Basic BASE64, with commas between them."
            raise InvalidInputError(f"{CREDENTIALS} is not a list of hosts with their credentials.", remedy)
        access = cls(credentials={host.lower(): header for host, _, header in pairs}).allowing(*_listed(ALLOW))
        return replace(access, private_hosts=access.hosts)

    def allowing(self, *locations: str) -> Self:
        """Also allow these hosts, absolute paths, and the hosts of these addresses."""
        hosts, folders = list(self.hosts), list(self.folders)
        for location in locations:
            if is_address(location):
                url = parse_address(location)
                hosts.append(_with_port(url.raw_host.decode(), port_of(url)))
            elif Path(location).is_absolute():
                folders.append(Path(location).resolve())
            else:
                hosts.append(location.lower())
        return replace(self, hosts=tuple(hosts), folders=tuple(folders))

    def check_address(self, host: str, port: int, address: IPv4Address | IPv6Address) -> None:
        """`address` is one that `host` was resolved to."""
        if not (is_public(address) or _is_among(self.hosts, host, port) or _is_among(self.hosts, str(address), port)):
            remedy = f"Use a public address, or ask the operator to allow this one. The setting is {ALLOW}."
            raise NotAllowedError(f"{host[:100]!r} is not a public address.", remedy)

    def folder(self, location: str) -> Path:
        """The real path. The refusal is the same whether it exists or not."""
        with suppress(OSError, ValueError, RuntimeError):
            path = Path(location).resolve()
            if Path(location).is_absolute() and any(map(path.is_relative_to, self.folders)):
                return path
        remedy = f"Use a web address in full, or ask the operator to allow the folder. The setting is {ALLOW}."
        raise NotAllowedError(f"{location[:100]!r} is not a folder that sources may read.", remedy)

    def authorization(self, url: httpx.URL) -> str | None:
        """Credentials go only to their own host and port, and without TLS only to a host that is listed as private."""
        host, port = url.raw_host.decode(), port_of(url)
        if url.scheme != "https" and not _is_among(self.private_hosts, host, port):
            return None
        return self.credentials.get(_with_port(host, port)) or (None if url.port else self.credentials.get(host))


def check_location(location: str, access: Access) -> None:
    """Refuse a location that is malformed, or a folder that is not allowed. A host is checked when it is fetched."""
    if is_address(location):
        parse_address(location)
    else:
        access.folder(location)


def _is_among(hosts: tuple[str, ...], host: str, port: int) -> bool:
    for allowed in hosts:
        with suppress(ValueError):
            if ip_address(host) in ip_network(allowed.strip("[]"), strict=False):
                return True
    return host in hosts or _with_port(host, port) in hosts


def _with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _listed(variable: str) -> list[str]:
    return [item.strip() for item in os.environ.get(variable, "").split(",") if item.strip()]
