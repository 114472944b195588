"""A prompt that the model didn't read whole never gives a verdict."""

from pathlib import Path

import pytest

from tests.support.calls import ask_one, prompt
from tests.support.server import Raw, Say
from voirdire.models.http.length import fewest_tokens
from voirdire.models.protocol import Cause

ROUTES = ["openai", "gemini", "anthropic", "ollama"]
ROOT = Path(__file__).parents[2]
NINE_THOUSAND_TOKENS = "The committee reviewed the evidence and found nothing. " * 1000


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("read", [2000, 4096])
async def test_usage_far_below_the_prompt_is_a_context_failure(server, tmp_path, route, read):
    server.script = Say("supported", input_tokens=read)
    reply = await ask_one(tmp_path, server.profile(route), NINE_THOUSAND_TOKENS)
    assert (reply.failure, reply.input_tokens) == (Cause.CONTEXT, read)
    assert "supported" not in reply.text


@pytest.mark.parametrize(
    "text", ["a b " * 4500, "x" * 36_000, "委员会审查了证据" * 2000, "7" * 27_000]
)
async def test_a_cut_is_seen_in_text_that_is_not_prose(server, tmp_path, text):
    server.script = Say("supported", input_tokens=2000)
    assert (await ask_one(tmp_path, server.profile(), text)).failure is Cause.CONTEXT


@pytest.mark.parametrize("route", ROUTES)
async def test_a_prompt_that_cannot_fit_is_not_sent(server, tmp_path, route):
    profile = server.profile(route)
    reply = await ask_one(tmp_path, profile, NINE_THOUSAND_TOKENS, context_window=4096)
    assert (reply.failure, server.calls) == (Cause.CONTEXT, [])


@pytest.mark.parametrize(("read", "failure"), [(256, Cause.CONTEXT), (250, None)])
async def test_usage_that_fills_the_window_is_a_context_failure(server, tmp_path, read, failure):
    server.script = Say("yes", input_tokens=read)
    assert (await ask_one(tmp_path, server.profile(), context_window=256)).failure is failure


def chat(**usage):
    return Raw({"choices": [{"message": {"content": "yes"}}], "usage": usage or None})


CACHED = {"input_tokens": 500, "cache_read_input_tokens": 8000, "cache_creation_input_tokens": 500}


@pytest.mark.parametrize(
    ("route", "action"),
    [
        ("openai", chat()),
        ("openai", chat(prompt_tokens=0)),
        ("openai", chat(prompt_tokens=9000, prompt_tokens_details={"cached_tokens": 8000})),
        ("openai", chat(prompt_tokens=1000, prompt_tokens_details={"cached_tokens": 8000})),
        ("anthropic", Raw({"content": [], "stop_reason": "end_turn", "usage": CACHED})),
    ],
)
async def test_absent_or_cached_usage_is_not_a_cut(server, tmp_path, route, action):
    server.script = action
    assert (await ask_one(tmp_path, server.profile(route), NINE_THOUSAND_TOKENS)).failure is None


async def test_a_short_prompt_is_not_checked(server, tmp_path):
    server.script = Say("yes", input_tokens=200)
    assert (await ask_one(tmp_path, server.profile(), "word " * 900)).failure is None


@pytest.mark.real_model
def test_the_floor_lies_under_the_count_of_a_real_tokenizer():
    hub, tokenizers = pytest.importorskip("huggingface_hub"), pytest.importorskip("tokenizers")
    file = hub.hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = tokenizers.Tokenizer.from_file(file)
    files = [ROOT / "LICENSE", *ROOT.glob("docs/*.md"), *ROOT.glob("src/voirdire/engine/*.py")]
    odd = ["the " * 500, "-" * 5000, "a" + " " * 5000, "internationalization " * 300]
    for text in [*odd, *(path.read_text(encoding="utf-8") for path in files)]:
        assert fewest_tokens(prompt(text).messages) <= len(tokenizer.encode(text))
