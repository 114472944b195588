"""The server. It answers on loopback only, to its own pages only, and only with the token."""

import asyncio
import hmac
import json
import secrets
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import JsonValue, ValidationError

from voirdire.errors import InputError, VoirdireError
from voirdire.files.config import Strict
from voirdire.judges.text import as_text
from voirdire.report.html.document import policy
from voirdire.report.html.page import REPORT_ASSETS
from voirdire.report.safety import printable
from voirdire.view.desk import Desk
from voirdire.view.labelling import Question
from voirdire.view.pages import VIEW_ASSETS, labelling_page, overview_page, problem_page
from voirdire.view.suite_file import ChangedError

LOOPBACK = "127.0.0.1"
QUESTIONS_SENT = 200
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

Outcome = TypeVar("Outcome")


class _Step(Strict):
    action: Literal["label", "undo"]
    id: str = ""
    stamp: str = ""
    answer: JsonValue = None


class _Site:
    def __init__(self, desk: Desk, worker: ThreadPoolExecutor) -> None:
        self.token = secrets.token_urlsafe(24)
        self._desk, self._worker = desk, worker
        self.app = web.Application(middlewares=[self._guard])
        self.app.add_routes(
            [
                web.get("/reports/{signature}/{path:.+}", self._report),
                web.get("/{token}/", self._overview),
                web.get("/{token}/labels/{profile}", self._labelling),
                web.get("/{token}/labels/{profile}/queues", self._queues),
                web.post("/{token}/labels/{profile}/steps", self._step),
            ]
        )

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not (_from_own_page(request) and self._has_key(request)):
            raise web.HTTPForbidden(text="Open the address that `voirdire view` printed.\n")
        try:
            response = await handler(request)
        except (VoirdireError, OSError) as error:
            status, message = 409 if isinstance(error, ChangedError) else 400, printable(str(error))
            if request.match_info.handler in (self._queues, self._step):
                response = web.json_response({"problem": message}, status=status)
            else:
                response = _html(problem_page(message), policy(VIEW_ASSETS), status)
        response.headers.update(_HEADERS)
        return response

    def _has_key(self, request: web.Request) -> bool:
        found = request.match_info
        wanted = self._signature(found["path"]) if "signature" in found else self.token
        given = found.get("signature", found.get("token", ""))
        return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())

    def _signature(self, path: str) -> str:
        """A report's address opens that report alone, as its file may be a stranger's."""
        return hmac.new(self.token.encode(), path.encode(errors="replace"), "sha256").hexdigest()

    def _link(self, path: Path) -> str:
        relative = path.relative_to(self._desk.root).as_posix()
        return f"/reports/{self._signature(relative)}/{quote(relative, errors='replace')}"

    async def _in_turn(self, work: Callable[[], Outcome]) -> Outcome:
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)

    async def _overview(self, request: web.Request) -> web.Response:
        page = await self._in_turn(lambda: overview_page(self._desk, self._link))
        return _html(page, policy(VIEW_ASSETS, connects=True))

    async def _report(self, request: web.Request) -> web.Response:
        """Whatever the file says of itself, only voirdire's own scripts may run in it."""
        path = self._desk.root / request.match_info["path"]
        page = await self._in_turn(lambda: self._desk.report(path))
        return _html(page, f"{policy(REPORT_ASSETS)}; sandbox allow-scripts allow-downloads")

    async def _labelling(self, request: web.Request) -> web.Response:
        page = labelling_page(request.match_info["profile"])
        return _html(page, policy(VIEW_ASSETS, connects=True))

    async def _queues(self, request: web.Request) -> web.Response:
        def read() -> dict[str, Any]:
            labelling = self._desk.labelling(request.match_info["profile"])
            ids = {"unlabelled": labelling.unlabelled(), "disagreements": labelling.disagreements()}
            queues = {
                name: {
                    "waiting": len(own),
                    "questions": [_shown(labelling.question(i)) for i in own[:QUESTIONS_SENT]],
                }
                for name, own in ids.items()
            }
            about = {"choices": labelling.choices, "dimensions": labelling.dimensions}
            return about | {"suite": labelling.source, "queues": queues}

        return web.json_response(await self._in_turn(read))

    async def _step(self, request: web.Request) -> web.Response:
        try:
            step = _Step.model_validate_json(await request.read())
        except ValidationError:
            raise InputError("the request is no step; reload the page") from None

        def take() -> Question:
            labelling = self._desk.labelling(request.match_info["profile"], refresh=False)
            if step.action == "undo":
                return labelling.undo()
            return labelling.label(step.id, step.answer, stamp=step.stamp)

        return web.json_response(_shown(await self._in_turn(take)))


def _from_own_page(request: web.Request) -> bool:
    """Another site can't make a browser send our host with our origin, even by rebinding DNS."""
    _, port = request.get_extra_info("sockname", ("", 0))
    host, headers = request.headers.get("Host"), request.headers
    return (
        host in (f"{LOOPBACK}:{port}", f"localhost:{port}")
        and headers.get("Origin", f"http://{host}") == f"http://{host}"
        and headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    )


def _html(page: str, rules: str, status: int = 200) -> web.Response:
    headers = {"Content-Security-Policy": rules}
    return web.Response(text=page, content_type="text/html", status=status, headers=headers)


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, indent=2)
    return as_text(value)


def _shown(question: Question) -> dict[str, Any]:
    fields = [[printable(name), printable(_text(v))] for name, v in question.fields.items()]
    return vars(question) | {"fields": fields, "reason": printable(question.reason)}


@asynccontextmanager
async def serving(desk: Desk, port: int) -> AsyncIterator[str]:
    """Serve the pack, and give the address. One thread does all the reading and writing."""
    with ThreadPoolExecutor(1) as worker:
        site = _Site(desk, worker)
        runner = web.AppRunner(site.app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, LOOPBACK, port).start()
            except (OSError, OverflowError) as error:
                raise InputError(f"can't listen on port {port} ({error}); choose another") from None
            yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/{site.token}/"
        finally:
            await runner.cleanup()
