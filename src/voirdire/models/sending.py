"""A pack names both what is sent and where it goes, so it mustn't quietly send another's file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from voirdire.errors import InputError
from voirdire.files.links import lies_within, real_path
from voirdire.models.keys import is_this_machine, parse_address

_OWN_DATA = Path(__file__).parent.parent


def check_sending(file: Path, pack: Path, base_urls: Iterable[str | None]) -> Iterator[str]:
    """What the user must be told before `file` goes to the servers that the pack names.

    A path out of the pack shows in its settings. A link out of it doesn't, and is refused.
    """
    if lies_within(file, pack) or lies_within(file, _OWN_DATA):
        return
    looks_inside = Path(os.path.abspath(file)).is_relative_to(os.path.abspath(pack))  # noqa: PTH100
    for base_url in dict.fromkeys(filter(None, base_urls)):
        url = parse_address(base_url, "base_url")
        if looks_inside and not is_this_machine(url.host or ""):
            raise InputError(
                f"{file} is a link out of the pack, to {real_path(file)}, and would be sent to "
                f"{url}. If you mean that, name the file by its real path or copy it in"
            )
        yield f"{real_path(file)} lies outside the pack, and its items are sent to {url}."
