"""Each provider's errors, in the shapes that it sends them."""

import socket
import time
from email.utils import formatdate

import pytest

from tests.support.calls import ask_one, prompt
from tests.support.server import Break, Fail, FakeServer, Raw, free_port
from voirdire.errors import ModelError
from voirdire.models.http.connection import MAX_REPLY_BYTES, proxy_for
from voirdire.models.keys import parse_address
from voirdire.models.protocol import Cause, TransientError
from voirdire.models.routes import build_model
from voirdire.models.settings import ModelSettings


def google(status, message="", *details):
    return Raw([{"error": {"code": status, "message": message, "details": details}}], status)


async def transient_error(profile):
    model = build_model(ModelSettings(**profile), None)
    try:
        await model.open()
        with pytest.raises(TransientError) as raised:
            await model.complete([prompt("?")])
    finally:
        await model.close()
    return raised.value


@pytest.mark.parametrize(
    ("route", "action", "cause"),
    [
        ("openai", Fail(400, "no", "context_length_exceeded"), "context"),
        ("openai", Raw({"error": {"type": "exceed_context_size_error"}}, 400), "context"),
        (
            "openai",
            Raw({"object": "error", "message": "This model's maximum context length is 9"}, 400),
            "context",
        ),
        ("openai", Raw(b"<html>Too large</html>", 413), "context"),
        ("gemini", google(400, "The input token count (9) exceeds the maximum"), "context"),
        ("anthropic", Fail(400, "prompt is too long: 9 tokens > 8 maximum"), "context"),
        ("ollama", Fail(400, "the input length exceeds the context length"), "context"),
        ("openai", Fail(400, "no", "content_filter"), "refusal"),
        ("openai", Fail(400, "no", "invalid_prompt"), "refusal"),
        ("openai", Raw({"error": {"metadata": {"flagged_input": "x"}}}, 403), "refusal"),
        ("anthropic", Fail(400, "Output blocked by content filtering policy"), "refusal"),
    ],
)
async def test_a_fault_of_one_prompt_is_its_failure(server, tmp_path, route, action, cause):
    server.script = action
    assert (await ask_one(tmp_path, server.profile(route))).failure == cause
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("route", "action", "cause"),
    [
        ("openai", Fail(429, "insufficient_quota, maximum context length"), "rate_limit"),
        ("openai", Fail(408), "timeout"),
        ("openai", Raw(b"<html>Bad gateway</html>", 502), "transport"),
        ("openai", Raw({"error": {"code": 429, "message": "upstream"}}), "rate_limit"),
        ("openai", Raw({"error": "upstream"}), "transport"),
        ("openai", Raw({"choices": []}), "transport"),
        ("openai", Raw({"choices": [{"finish_reason": "stop"}]}), "transport"),
        ("openai", Raw({"choices": [{"message": {}, "finish_reason": "error"}]}), "transport"),
        ("openai", Raw(b'{"choices": [{"message": {"content": "yes'), "transport"),
        ("openai", Raw(b"[" * 100_000), "transport"),
        ("openai", Raw(b"\xff\xfe"), "transport"),
        ("openai", Break.HALF, "transport"),
        ("openai", Break.RESET, "transport"),
        ("gemini", google(429, "", {"violations": [{"quotaId": "PerMinute"}]}), "rate_limit"),
        ("anthropic", Fail(529, "Overloaded", "overloaded_error"), "rate_limit"),
        ("anthropic", Raw({"content": [], "stop_reason": None}), "transport"),
        ("ollama", Raw({"message": {"content": "yes"}, "done": False}), "transport"),
    ],
)
async def test_a_fault_on_the_way_may_be_asked_again(server, route, action, cause):
    server.script = action
    error = await transient_error(server.profile(route))
    assert (error.cause, error.unreachable) == (Cause(cause), False)


@pytest.mark.parametrize(
    ("route", "action", "advice"),
    [
        ("openai", Fail(429, code="insufficient_quota"), "quota is spent"),
        ("openai", Fail(200, code="insufficient_quota"), "quota is spent"),
        ("openai", Fail(200, code="invalid_api_key"), "No key was sent"),
        ("openai", Fail(404, code="model_not_found"), "Check the model's name"),
        ("openai", Raw({"detail": "no\x1b[2J good"}, 422), r"HTTP 422: [^\x1b]*good"),
        ("gemini", google(429, "", {"violations": [{"quotaId": "RequestsPerDay"}]}), "is spent"),
        ("gemini", google(400, "", {"reason": "API_KEY_INVALID"}), "No key was sent"),
        ("anthropic", Fail(402, code="billing_error"), "quota is spent"),
        (
            "anthropic",
            Raw({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}, 429),
            "quota is spent",
        ),
        ("ollama", Fail(404), "ollama pull judge"),
    ],
)
async def test_a_lasting_fault_stops_the_run_at_once(server, tmp_path, route, action, advice):
    server.script = action
    with pytest.raises(ModelError, match=advice):
        await ask_one(tmp_path, server.profile(route))
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("action", "seconds"),
    [
        (Fail(429, retry_after=7), 7),
        (Fail(503, retry_after="1.5"), 1.5),
        (Raw({}, 429, {"Retry-After-Ms": "250", "Retry-After": "1"}), 0.25),
        (google(429, "", {"retryDelay": "34s"}), 34),
        (Fail(429, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"), 0),
        *[(Fail(429, retry_after=odd), None) for odd in ("soon", "-1", "nan", "inf")],
        (Fail(429, retry_after="Wed, 21 Oct 99999 07:28:00 GMT"), None),
    ],
)
async def test_retry_after_in_each_form(server, action, seconds):
    server.script = action
    assert (await transient_error(server.profile())).retry_after == seconds


async def test_retry_after_as_a_date(server):
    server.script = Fail(429, retry_after=formatdate(time.time() + 100, usegmt=True))
    assert 70 < (await transient_error(server.profile())).retry_after <= 100


async def test_refused_tls_and_dns_failures_are_unreachable(server, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown name")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    port = free_port()
    no_tls = server.url.replace("http", "https")
    for url in (f"http://127.0.0.1:{port}", no_tls, f"http://localhost:{port}"):
        assert (await transient_error({"model": "openai/x", "base_url": url})).unreachable


async def test_an_ollama_that_is_not_running_says_how_to_start_it(tmp_path):
    with pytest.raises(ModelError, match="ollama serve"):
        await ask_one(tmp_path, {"model": "judge", "base_url": f"http://127.0.0.1:{free_port()}"})


async def test_a_reply_past_the_limit_is_refused(server, tmp_path):
    server.script = Raw(b" " * (MAX_REPLY_BYTES + 1))
    with pytest.raises(ModelError, match="more than 16 MiB"):
        await ask_one(tmp_path, server.profile())


async def test_a_redirect_is_not_followed(server, tmp_path):
    with FakeServer() as elsewhere:
        server.script = Raw(b"", 307, {"Location": f"{elsewhere.url}/v1/chat/completions"})
        with pytest.raises(ModelError, match="Redirects aren't followed"):
            await ask_one(tmp_path, server.profile())
        assert not elsewhere.calls


async def test_the_proxy_in_the_environment_is_used_and_netrc_is_not(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password private")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "direct.invalid")
    await ask_one(tmp_path, {"model": "openai/x", "base_url": "http://judge.invalid/v1"})
    headers = server.calls[0].headers
    assert (headers["host"], headers["proxy-authorization"]) == ("judge.invalid", "Basic bWU6cHc=")
    assert "authorization" not in headers
    for direct in ("http://direct.invalid:8000", "http://localhost:1", "http://[::1]:1"):
        assert proxy_for(parse_address(direct, "")) is None
