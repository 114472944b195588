"""A key goes only where the environment says, and reaches no file or message."""

import pytest
from yarl import URL

from tests.support.calls import ask_one
from tests.support.server import Fail, Raw, Say
from voirdire.errors import InputError, ModelError
from voirdire.models.keys import key_for
from voirdire.models.openai import OpenAI
from voirdire.models.routes import build_model
from voirdire.models.settings import ModelSettings

KEY = "sk-test/0123456789abcdef"
VARIABLES = [
    ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ("gemini", "GEMINI_API_KEY", "GEMINI_BASE_URL"),
    ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    ("ollama", "OLLAMA_API_KEY", "OLLAMA_HOST"),
]


@pytest.fixture
def paired(server, monkeypatch):
    monkeypatch.setenv("VOIRDIRE_KEYS", f"https://other.invalid=UNSET, {server.url}=MINE")
    monkeypatch.setenv("MINE", f"{KEY}\n")
    return server.profile()


@pytest.mark.parametrize(("route", "key_variable", "url_variable"), VARIABLES)
async def test_a_pack_cannot_draw_a_key_but_the_environment_can_send_it(
    server, tmp_path, monkeypatch, route, key_variable, url_variable
):
    monkeypatch.setenv(key_variable, KEY)
    server.script = lambda call: "ok" if KEY in str(call.headers) else Fail(401)
    profile = server.profile(route)
    with pytest.raises(ModelError, match=f"VOIRDIRE_KEYS={profile['base_url']}=VARIABLE"):
        await ask_one(tmp_path, profile)
    monkeypatch.setenv(url_variable, profile["base_url"] + "/")
    assert (await ask_one(tmp_path, profile)).text == "ok"
    header = "x-api-key" if route == "anthropic" else "authorization"
    assert server.calls[-1].headers[header].removeprefix("Bearer ") == KEY
    model = build_model(ModelSettings(model=profile["model"]), tmp_path)
    assert model.address() == f"{route}/judge at {profile['base_url']}"


async def test_any_key_can_be_paired_with_any_address(server, paired, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    await ask_one(tmp_path, paired)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("address", "sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://API.OpenAI.com:443/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.other.invalid/v1", False),
        ("https://gateway.invalid/mine", True),
        ("https://gateway.invalid/mine/v1", True),
        ("https://gateway.invalid/mine2", False),
        ("https://gateway.invalid/mine/../theirs", False),
        ("https://gateway.invalid/mine/%2e%2e%2ftheirs", False),
    ],
)
def test_which_addresses_count_as_the_same(monkeypatch, address, sent):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    key = key_for(URL(address), OpenAI.provider, URL("https://gateway.invalid/mine"))
    assert key == (KEY if sent else None)


async def test_a_provider_without_its_key_is_an_error_before_any_call(tmp_path):
    model = build_model(ModelSettings(model="anthropic/judge"), tmp_path)
    with pytest.raises(ModelError, match=r"needs a key\. Set ANTHROPIC_API_KEY"):
        await model.open()


@pytest.mark.parametrize(
    "action",
    [
        Say(f"your key is {KEY}", version=KEY),
        Fail(400, f"{KEY} is bad"),
        Fail(400, f"{KEY}", "context_length_exceeded"),
        Fail(401, f"wrong key: {KEY[:14]}***"),
        Fail(500, "x " * 192 + KEY),
        Raw(b'{"error": "%s"}' % KEY.replace("/", "\\/").encode(), 500),
    ],
)
async def test_an_echoed_key_reaches_no_reply_message_or_file(server, paired, tmp_path, action):
    server.script = action
    try:
        outcome = await ask_one(tmp_path, paired, attempts=1)
    except ModelError as error:
        outcome = error
    stored = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY in server.calls[0].headers["authorization"]
    assert KEY[:12] not in f"{outcome!r} {stored}"


@pytest.mark.parametrize(
    "address",
    ["http://me:secret@host/v1", "http://secret@host", "http://host?key=secret", "secret:80/v1"],
)
def test_an_address_with_a_secret_is_refused_and_not_repeated(tmp_path, address):
    with pytest.raises(InputError, match="base_url") as raised:
        build_model(ModelSettings(model="openai/x", base_url=address), tmp_path)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("pairing", ["{url}={key}", "{key}", "{url}=MINE"])
async def test_a_wrong_pairing_is_explained_without_the_key(server, tmp_path, monkeypatch, pairing):
    monkeypatch.setenv("VOIRDIRE_KEYS", pairing.format(url=server.url, key=KEY))
    monkeypatch.setenv("MINE", f"{KEY}\nsecond line")
    with pytest.raises(InputError, match=r"VOIRDIRE_KEYS|MINE") as raised:
        await ask_one(tmp_path, server.profile())
    assert KEY not in str(raised.value)
