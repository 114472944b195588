"""A scriptable model server on loopback that speaks OpenAI's, Anthropic's and Ollama's protocols.

    with FakeServer(lambda call: "supported" if "sky" in call.prompt else Fail(503)) as server:
        settings = ModelSettings(**server.profile())  # or .profile("anthropic"), and so on

A script is an action, a list of actions (the last repeats), or a function from a `Call` to an
action. An action is a string or a dict (the model's reply), `Say`, `Fail`, `Raw` or a `Break`.
"""

import asyncio
import json
import socket
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from aiohttp import web

PROTOCOLS = {"chat/completions": "openai", "messages": "anthropic", "api/chat": "ollama"}


@dataclass(frozen=True)
class Call:
    """One chat request, as it arrived."""

    protocol: str
    path: str
    headers: dict
    """With names in lower case."""
    body: dict
    prompt: str
    """The text of all its messages."""
    index: int
    """How many calls came before it."""
    repeat: int
    """How many of those had the same prompt."""
    at: float


@dataclass(frozen=True)
class Say:
    """A reply. `finish` is "stop", "length" or "refusal", in whichever words the protocol has."""

    text: str | dict
    finish: str = "stop"
    delay: float = 0
    input_tokens: int | None = None
    version: str | None = None


@dataclass(frozen=True)
class Fail:
    """An error, in the protocol's own shape."""

    status: int
    message: str = "something went wrong"
    code: str | None = None
    retry_after: float | str | None = None
    delay: float = 0


@dataclass(frozen=True)
class Raw:
    """Exactly this body: bytes, or a value to send as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class Break(Enum):
    HANG = "accept the request and never answer"
    RESET = "drop the connection"
    HALF = "send half of a reply, then drop the connection"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class FakeServer:
    """Runs in a thread of its own, so sync tests, async tests and subprocesses can all call it."""

    def __init__(self, script="ok", *, delay=0):
        self.script = script
        self.delay = delay
        """Seconds added to every call."""
        self.version = None
        """The model name to report, in place of the one asked for."""
        self.models = {"judge:latest": "d1"}
        """The names and digests that Ollama's listing shows."""
        self.calls = []
        self.in_flight = 0
        self.peak = 0
        self._seen = Counter()

    def profile(self, route="openai", name="judge"):
        """The `model` and `base_url` of a profile that calls this server."""
        suffix = "/v1" if route in ("openai", "gemini") else ""
        return {"model": f"{route}/{name}", "base_url": self.url + suffix}

    def wait_for(self, calls, seconds=30):
        """Block until this many calls have arrived."""
        deadline = time.monotonic() + seconds
        while len(self.calls) < calls:
            assert time.monotonic() < deadline, f"only {len(self.calls)} of {calls} calls came"
            time.sleep(0.005)

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        ready = threading.Event()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(listener, ready)), daemon=True
        )
        self._thread.start()
        assert ready.wait(30)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, listener, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        ready.set()
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, request):
        if request.path == "/api/tags":
            listed = [{"name": name, "digest": digest} for name, digest in self.models.items()]
            return web.json_response({"models": listed})
        protocol = next((p for end, p in PROTOCOLS.items() if request.path.endswith(end)), None)
        if protocol is None:
            return web.Response(status=404, text="404 page not found")
        call = self._record(protocol, request, json.loads(await request.content.read()))
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            return await self._act(self._action_for(call), call, request)
        finally:
            self.in_flight -= 1

    def _record(self, protocol, request, body):
        system = [body["system"]] if "system" in body else []
        prompt = "\n".join([*system, *(turn["content"] for turn in body["messages"])])
        headers = {name.lower(): value for name, value in request.headers.items()}
        position = len(self.calls), self._seen[prompt], time.monotonic()
        self._seen[prompt] += 1
        self.calls.append(call := Call(protocol, request.path, headers, body, prompt, *position))
        return call

    def _action_for(self, call):
        if isinstance(self.script, list):
            return self.script[min(call.index, len(self.script) - 1)]
        return self.script(call) if callable(self.script) else self.script

    async def _act(self, action, call, request):
        if delay := self.delay + getattr(action, "delay", 0):
            await asyncio.sleep(delay)
        if action is Break.HANG:
            await self._stop.wait()
        if action is Break.HALF:
            request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{"model": "ju')
        if isinstance(action, Break):
            if request.transport:
                request.transport.close()
            return web.Response()
        if isinstance(action, Fail):
            action = _error(action, call.protocol)
        elif not isinstance(action, Raw):
            say = action if isinstance(action, Say) else Say(action)
            action = Raw(_reply(say, call, say.version or self.version or call.body["model"]))
        body = action.body if isinstance(action.body, bytes) else json.dumps(action.body).encode()
        return web.Response(
            body=body, status=action.status, headers=action.headers, content_type="application/json"
        )


def _error(fail, protocol):
    body = {
        "openai": {"error": {"message": fail.message, "code": fail.code, "param": None}},
        "anthropic": {"type": "error", "error": {"message": fail.message, "type": fail.code}},
        "ollama": {"error": fail.message},
    }[protocol]
    headers = {} if fail.retry_after is None else {"Retry-After": str(fail.retry_after)}
    return Raw(body, fail.status, headers)


def _reply(say, call, model):
    text = say.text if isinstance(say.text, str) else json.dumps(say.text)
    read = len(call.prompt) // 4 + 1 if say.input_tokens is None else say.input_tokens
    written = len(text) // 4 + 1
    message = {"role": "assistant", "content": text}
    if call.protocol == "openai":
        finish = "content_filter" if say.finish == "refusal" else say.finish
        return {
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": read, "completion_tokens": written},
        }
    if call.protocol == "anthropic":
        return {
            "model": model,
            "content": [{"type": "text", "text": text}],
            "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(say.finish, say.finish),
            "usage": {"input_tokens": read, "output_tokens": written},
        }
    return {
        "model": model,
        "message": message,
        "done": True,
        "done_reason": say.finish,
        "prompt_eval_count": read,
        "eval_count": written,
    }
