"""Serves the pack's page through the CLI or the API, and fetches the overview and the queues."""

import asyncio
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import voirdire
from benchmarks.harness.process import VOIRDIRE


def fetch(address: str) -> None:
    for path in ("", "labels/a/queues"):
        with build_opener(ProxyHandler({})).open(address + path) as response:
            response.read()


async def through_api() -> None:
    async with voirdire.open_view() as address:
        await asyncio.to_thread(fetch, address)


def through_cli() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    with subprocess.Popen([VOIRDIRE, "view"], stdout=subprocess.PIPE, text=True) as server:
        try:
            fetch(server.stdout.readline().strip())
        finally:
            server.send_signal(signal.SIGINT)


through_cli() if sys.argv[1] == "cli" else asyncio.run(through_api())
