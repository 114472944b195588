"""The routes against a real Ollama serving SmolLM2-135M."""

import json

import pytest

from tests.support.calls import ask_one, prompt
from tests.support.ollama import real_ollama
from voirdire.engine.engine import Job, open_engine
from voirdire.errors import ModelError
from voirdire.models.protocol import Cause, Request
from voirdire.models.settings import ModelSettings

pytestmark = pytest.mark.real_model

WINDOW = 256
SCHEMA = {
    "type": "object",
    "properties": {"label": {"enum": ["supported", "unsupported"]}},
    "required": ["label"],
    "additionalProperties": False,
}
QUESTION = "Evidence: the sky is blue. Claim: the sky is green. Answer in JSON with a label."
# Too long in tokens, yet with so few words that only the server can tell.
OVERLONG = "Xq7#zv!k " * 60 + QUESTION


@pytest.fixture(scope="module")
def ollama():
    with real_ollama(OLLAMA_CONTEXT_LENGTH=str(WINDOW)) as running:
        name = running.smollm2()
        # One thread, as more of them only wait on each other when the cores are busy.
        running.create("judge", f"FROM {name}\nPARAMETER num_thread 1")
        yield running


def profile(ollama, route):
    options = {"temperature": 0, "max_tokens": 40}
    if route == "ollama":
        options["num_ctx"] = WINDOW
    suffix = "/v1" if route == "openai" else ""
    return {"model": f"{route}/judge", "base_url": ollama.url + suffix, "options": options}


@pytest.mark.parametrize("route", ["ollama", "openai"])
async def test_a_reply_follows_the_schema(ollama, tmp_path, route):
    reply = await ask_one(tmp_path, profile(ollama, route), prompt(QUESTION, schema=SCHEMA))
    assert reply.failure is None
    assert json.loads(reply.text) in ({"label": "supported"}, {"label": "unsupported"})
    assert reply.version == "judge"
    assert 20 < reply.input_tokens < 60


@pytest.mark.parametrize("route", ["ollama", "openai"])
async def test_an_overlong_prompt_is_a_failure_and_not_a_verdict(ollama, tmp_path, route):
    reply = await ask_one(tmp_path, profile(ollama, route), prompt(OVERLONG, schema=SCHEMA))
    assert reply.failure is Cause.CONTEXT


async def test_early_turns_are_never_dropped_to_make_room(ollama, tmp_path):
    example = [{"role": "user", "content": OVERLONG}, {"role": "assistant", "content": "no"}]
    request = Request([*example, *prompt(QUESTION).messages], SCHEMA)
    assert (await ask_one(tmp_path, profile(ollama, "ollama"), request)).failure is Cause.CONTEXT
    with pytest.raises(ModelError, match="Use the model ollama/judge"):
        await ask_one(tmp_path, profile(ollama, "openai"), request)


async def test_a_reply_that_runs_out_of_tokens_is_truncated(ollama, tmp_path):
    settings = profile(ollama, "ollama")
    settings["options"]["max_tokens"] = 2
    reply = await ask_one(tmp_path, settings, prompt(QUESTION, schema=SCHEMA))
    assert (reply.failure, reply.output_tokens) == (Cause.TRUNCATED, 2)


async def test_an_option_that_the_compatible_endpoint_drops_is_an_error(ollama, tmp_path):
    with pytest.raises(ModelError, match="ignores top_k"):
        await ask_one(tmp_path, profile(ollama, "openai"), options={"top_k": 1, "max_tokens": 1})


async def test_the_digest_is_the_one_that_ollama_lists(ollama, tmp_path):
    settings = ModelSettings(**profile(ollama, "ollama"))
    async with open_engine(settings, Job(tmp_path), "scope") as engine:
        assert ["judge:latest", engine.digest[:12]] in [
            line.split()[:2] for line in ollama.run("list").splitlines()
        ]


async def test_a_missing_model_says_how_to_pull_it(ollama, tmp_path):
    with pytest.raises(ModelError, match="ollama pull absent:1b"):
        await ask_one(tmp_path, {"model": "absent:1b", "base_url": ollama.url})
