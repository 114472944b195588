"""A Chat Completions server on loopback, in a process of its own.

It answers with the label that the prompt's first word hints at, if any, and counts what it serves.
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from benchmarks.harness.process import PYTHON, ROOT
from benchmarks.harness.workload import HINTS

HOST = "127.0.0.1"
REASON = "The evidence gives the same figure, for the same period, as the claim does."
_BYTES_PER_TOKEN = 4


@dataclass
class Served:
    calls: int = 0
    first_request: float = 0.0
    last_reply: float = 0.0


@dataclass(frozen=True)
class Server:
    port: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"

    def served(self) -> Served:
        """What it has served since this was last asked."""
        connection = HTTPConnection(HOST, self.port)
        connection.request("GET", "/served")
        with connection.getresponse() as response:
            return Served(**json.load(response))


@contextmanager
def serving(delay: float = 0) -> Iterator[Server]:
    with socket.create_server((HOST, 0)) as listener:
        command = [PYTHON, "-m", __name__, str(listener.fileno()), str(delay)]
        with subprocess.Popen(command, cwd=ROOT, pass_fds=[listener.fileno()]) as child:
            try:
                server = Server(listener.getsockname()[1])
                server.served()
                yield server
            finally:
                child.terminate()


def completion(request: bytes) -> bytes:
    label = next((label for label, hint in HINTS.items() if hint.encode() in request), None)
    text = json.dumps({"reason": REASON, "label": label})
    read, written = len(request) // _BYTES_PER_TOKEN, len(text) // _BYTES_PER_TOKEN
    message = {"role": "assistant", "content": text}
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return json.dumps(
        {
            "id": "chatcmpl-0",
            "object": "chat.completion",
            "created": 0,
            "model": "judge",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": usage,
        }
    ).encode()


def main(descriptor: int, delay: float) -> None:
    import asyncio

    from aiohttp import web

    served = Served()

    async def chat(request: web.Request) -> web.Response:
        arrived = time.monotonic()
        served.first_request = served.first_request or arrived
        body = completion(await request.read())
        if delay:
            await asyncio.sleep(arrived + delay - time.monotonic())
        served.calls += 1
        served.last_reply = time.monotonic()
        return web.Response(body=body, content_type="application/json")

    async def report(_: web.Request) -> web.Response:
        nonlocal served
        so_far, served = served, Served()
        return web.json_response(vars(so_far))

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", chat), web.get("/served", report)])
    listener = socket.socket(fileno=descriptor)
    web.run_app(app, sock=listener, backlog=1024, access_log=None, print=None)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
