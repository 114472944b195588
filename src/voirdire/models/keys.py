"""Where a key may go. Only the environment decides, because a pack may be someone else's."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address

from yarl import URL

from voirdire.errors import InputError

PAIRINGS = "VOIRDIRE_KEYS"
SHORTEST_SECRET = 8
"""A shorter key is a placeholder such as `EMPTY`, and hiding it would mangle replies."""

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")


@dataclass(frozen=True)
class Provider:
    """Who issues a route's key, and the environment variables that hold it and redirect it."""

    home: str
    key_variables: tuple[str, ...]
    url_variable: str


def parse_address(text: str, source: str) -> URL:
    """A server's address. Messages never repeat it, as a wrong one may hold a secret."""
    try:
        url = URL(text.strip())
        is_web_address = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        is_web_address = False
    if not is_web_address:
        raise InputError(f"{source} must be an address such as http://127.0.0.1:8000/v1")
    if url.user is not None or url.password is not None or url.query_string or url.fragment:
        raise InputError(
            f"{source} can't hold a user, a password or a query. Put the key in an environment "
            f"variable, and pair the two with {PAIRINGS}=ADDRESS=VARIABLE"
        )
    return url.with_path(url.raw_path.rstrip("/"), encoded=True)


def key_for(url: URL, provider: Provider, redirected_to: URL | None) -> str | None:
    """The key that belongs to an address. `redirected_to` is the provider's `url_variable`."""
    if paired := [pair for pair in _pairings() if _lies_under(url, pair[0])]:
        address, variable = max(paired, key=lambda pair: len(pair[0].raw_path))
        if key := _read_key(variable):
            return key
        raise InputError(
            f"{PAIRINGS} pairs {address} with a variable that isn't set. "
            "After the '=', give the name of the variable that holds the key."
        )
    if is_home(url, provider) or (redirected_to and _lies_under(url, redirected_to)):
        return next(filter(None, map(_read_key, provider.key_variables)), None)
    return None


def is_home(url: URL, provider: Provider) -> bool:
    return _lies_under(url, URL(provider.home).origin())


def is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def how_to_pair(url: URL, provider: Provider) -> str:
    """What to do about a server that wants a key and was sent none."""
    if is_home(url, provider):
        return f"Set {provider.key_variables[0]}."
    return (
        "No key was sent: a key goes only to an address that your environment pairs it with. "
        f"If you trust this server, set {PAIRINGS}={url}=VARIABLE, where VARIABLE names the "
        f"variable that holds its key, or set {provider.url_variable} to this address and "
        f"{provider.key_variables[0]} to the key."
    )


def environment_secrets() -> list[str]:
    """The values of the variables that are paired with an address or named like a secret."""
    paired = {entry.rpartition("=")[2] for entry in _pairing_entries()}
    names = [name for name in os.environ if name in paired or _SECRET_NAME.search(name)]
    return sorted((os.environ[name].strip() for name in names), key=len, reverse=True)


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text


def _pairing_entries() -> list[str]:
    return os.environ.get(PAIRINGS, "").replace(",", " ").split()


def _pairings() -> list[tuple[URL, str]]:
    source = f"the ADDRESS in each ADDRESS=VARIABLE of {PAIRINGS}"
    entries = (entry.rpartition("=") for entry in _pairing_entries())
    return [(parse_address(address, source), variable) for address, _, variable in entries]


def _lies_under(url: URL, trusted: URL) -> bool:
    # The path counts too: on a shared gateway, another path is another customer.
    return (url.scheme, url.host, url.port) == (trusted.scheme, trusted.host, trusted.port) and (
        f"{url.path}/".startswith(f"{trusted.path.rstrip('/')}/") and ".." not in url.path
    )


def _read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has; copy the key again")
    return key or None
