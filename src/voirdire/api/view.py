"""The local page, and the labelling that it does."""

import asyncio
import webbrowser
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from voirdire.api.blocking import blocking
from voirdire.api.profiles import find_profile
from voirdire.judges.pack import Pack
from voirdire.view.desk import Desk
from voirdire.view.labelling import Labelling
from voirdire.view.server import serving


def open_view(pack: Path | str = ".", *, port: int = 0) -> AbstractAsyncContextManager[str]:
    """Serve a pack's page on loopback for as long as the block lasts, and give its address.

        async with voirdire.open_view() as address:
            ...

    It calls no model and runs none of the pack's code. With no `port`, a free one is used.
    """
    desk = Desk(Pack(pack).root, lambda found, name: find_profile(found, name, {})[1])
    return serving(desk, port)


async def serve_view_async(
    pack: Path | str = ".",
    *,
    port: int = 0,
    open_browser: bool = True,
    announce: Callable[[str], object] = print,
) -> None:
    """Serve a pack's page until interrupted. `announce` is given its address."""
    async with open_view(pack, port=port) as address:
        announce(address)
        if open_browser:
            await asyncio.to_thread(webbrowser.open, address)
        await asyncio.Event().wait()


serve_view = blocking(serve_view_async)


def labelling(profile: str | None = None, *, pack: Path | str = ".") -> Labelling:
    """Open a profile's suite for labelling, as the page does, with each change on the record."""
    found = Pack(pack)
    return Labelling(found.root, *find_profile(found, profile, {}))
