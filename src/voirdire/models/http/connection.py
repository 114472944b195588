"""A pool of connections to one server: JSON out, JSON in, and lost calls named as such."""

import json
from collections.abc import Mapping
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from voirdire.errors import InputError, ModelError
from voirdire.models.http.response import Response
from voirdire.models.keys import hide, is_this_machine
from voirdire.models.protocol import Cause, TransientError
from voirdire.version import __version__

MAX_REPLY_BYTES = 16 * 2**20
CONNECT_SECONDS = 20

_encode = json.JSONEncoder(separators=(",", ":")).encode


class Connection:
    """Follows no redirect, keeps no cookie, reads no `.netrc`, and hides the key in replies."""

    def __init__(self, server: URL, headers: Mapping[str, str], key: str | None) -> None:
        self._server = server
        self._secrets = [key, key.replace("/", "\\/")] if key else []
        self._proxy = proxy_for(server)
        # Not session headers, which aiohttp would also show to a proxy.
        self._headers = {"Content-Type": "application/json", **headers}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": f"voirdire/{__version__}"},
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )

    async def send(self, url: URL, body: object = None) -> Response:
        """POST the body, or GET if there is none. Any status is a response."""
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                url,
                data=None if body is None else _encode(body).encode(),
                headers=self._headers,
                proxy=self._proxy,
                allow_redirects=False,
            ) as response:
                text = hide(await self._read(response), self._secrets)
        except aiohttp.ClientHttpProxyError as error:
            raise self._unreachable(f"the proxy answered {error.status}") from None
        except aiohttp.ConnectionTimeoutError:
            raise self._unreachable(f"no answer in {CONNECT_SECONDS} s") from None
        except aiohttp.ClientConnectorError as error:
            raise self._unreachable(str(error)) from None
        except (aiohttp.ClientError, ConnectionError) as error:
            # The error's own text can quote headers, and with them the key.
            problem = f"the connection to {self._server} broke ({type(error).__name__})"
            raise TransientError(Cause.TRANSPORT, problem) from None
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        return Response(response.status, response.headers, text, data)

    async def _read(self, response: aiohttp.ClientResponse) -> str:
        body = bytearray()
        while chunk := await response.content.readany():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise ModelError(
                    f"{self._server} sent a reply of more than {MAX_REPLY_BYTES // 2**20} MiB. "
                    "Check the address, or cap the reply's tokens under `options`."
                )
        return body.decode(errors="replace")

    def _unreachable(self, reason: str) -> TransientError:
        problem = f"can't connect to {self._server} ({reason})"
        return TransientError(Cause.TRANSPORT, problem, unreachable=True)

    async def close(self) -> None:
        await self._session.close()


def proxy_for(server: URL) -> URL | None:
    """The environment's proxy for a server. aiohttp's `trust_env` would look for it every call."""
    proxies = getproxies()
    proxy = proxies.get(server.scheme) or proxies.get("all")
    if not proxy or is_this_machine(server.host or "") or proxy_bypass(server.authority):
        return None
    try:
        url = URL(proxy if "://" in proxy else f"http://{proxy}")
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(
            f"the environment's proxy for {server} isn't an HTTP proxy; "
            f"set {server.scheme.upper()}_PROXY to one, or add the host to NO_PROXY"
        )
    return url
