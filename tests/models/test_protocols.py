"""What each server route sends, and how it reads what comes back."""

import pytest

from tests.support.calls import ask, ask_one, numbered, prompt
from tests.support.server import Fail, Raw, Say
from voirdire.errors import InputError, ModelError
from voirdire.models.http.schemas import strict_schema
from voirdire.models.protocol import Cause, Reply, Request
from voirdire.models.routes import build_model
from voirdire.models.settings import ModelSettings

ROUTES = ["openai", "gemini", "anthropic", "ollama"]
SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "score": {"type": "integer", "maximum": 5}},
    "required": ["score"],
}


def build(model, **settings):
    return build_model(ModelSettings(model=model, **settings), None)


def completion(message=None, finish="stop", **more):
    return Raw({"choices": [{"message": message, "finish_reason": finish}], **more})


@pytest.mark.parametrize(
    ("route", "path", "required"),
    [
        ("openai", "/v1/chat/completions", {}),
        ("gemini", "/v1/chat/completions", {}),
        ("anthropic", "/v1/messages", {"max_tokens": 4096}),
        (
            "ollama",
            "/api/chat",
            {"stream": False, "truncate": False, "shift": False, "options": {"num_ctx": 8192}},
        ),
    ],
)
async def test_nothing_is_sent_but_what_the_protocol_needs(server, tmp_path, route, path, required):
    server.script = Say("yes", input_tokens=11, version="judge-0613")
    text = "{{ price }} {# {rubric} \\n \x00 é 🙂"
    reply = await ask_one(tmp_path, server.profile(route), text)
    assert reply == Reply("yes", None, 11, 1, "judge-0613")
    (call,) = server.calls
    assert call.path == path
    assert call.body == {"model": "judge", "messages": prompt(text).messages, **required}


def test_the_defaults_of_a_route_are_part_of_the_identity():
    assert build("openai/x").effective_options() == {}
    assert build("anthropic/x").effective_options() == {"max_tokens": 4096}
    assert build("x", context_window=512, options={"max_tokens": 9}).effective_options() == {
        "num_ctx": 512,
        "num_predict": 9,
        "truncate": False,
        "shift": False,
    }


@pytest.mark.parametrize("route", ROUTES)
async def test_a_reply_that_was_cut_short_is_a_failure(server, tmp_path, route):
    server.script = Say("yes. yes.", "length")
    reply = await ask_one(tmp_path, server.profile(route))
    assert (reply.failure, reply.text) == (Cause.TRUNCATED, "yes. yes.")


@pytest.mark.parametrize(
    ("route", "action"),
    [
        ("openai", Say("supported", "refusal")),
        ("openai", completion({"content": None, "refusal": "I can't help with that."})),
        ("gemini", completion(finish="content_filter: PROHIBITED_CONTENT")),
        ("gemini", completion(finish="RECITATION")),
        ("anthropic", Say("supported", "refusal")),
    ],
)
async def test_a_refusal_is_a_failure(server, tmp_path, route, action):
    server.script = action
    assert (await ask_one(tmp_path, server.profile(route))).failure is Cause.REFUSAL


THOUGHT, TEXT = {"type": "thinking", "thinking": "maybe 2"}, {"type": "text", "text": "5"}


@pytest.mark.parametrize(
    ("route", "action"),
    [
        ("openai", completion({"content": "5", "reasoning_content": "maybe 2"})),
        ("openai", completion({"content": [THOUGHT, TEXT]})),
        ("anthropic", Raw({"content": [THOUGHT, TEXT], "stop_reason": "end_turn"})),
        ("ollama", Raw({"message": {"content": "5", "thinking": "maybe 2"}, "done": True})),
    ],
)
async def test_thinking_is_no_part_of_the_reply(server, tmp_path, route, action):
    server.script = action
    assert await ask_one(tmp_path, server.profile(route)) == Reply("5")


async def test_thinking_that_only_the_total_shows_is_counted(server, tmp_path):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 312}
    server.script = completion({"content": "5"}, usage=usage)
    assert (await ask_one(tmp_path, server.profile("gemini"))).output_tokens == 302


async def test_each_route_asks_for_the_schema_in_its_own_way(server, tmp_path):
    for route in ("openai", "anthropic", "ollama"):
        await ask_one(tmp_path, server.profile(route), prompt("?", schema=SCHEMA))
    openai, anthropic, ollama = (call.body for call in server.calls)
    closed = {**SCHEMA, "required": ["reason", "score"], "additionalProperties": False}
    assert openai["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "verdict", "strict": True, "schema": closed},
    }
    described = {"type": "integer", "description": '{"maximum": 5}'}
    closed["properties"] = {**SCHEMA["properties"], "score": described}
    assert anthropic["output_config"] == {"format": {"type": "json_schema", "schema": closed}}
    assert ollama["format"] == SCHEMA


def test_nested_objects_are_closed_and_a_property_may_share_a_name_with_a_keyword():
    finding = {"type": "object", "properties": {"default": {"const": "x"}}}
    items = {"oneOf": [{"$ref": "#/$defs/finding", "description": "d"}]}
    assert strict_schema({"$defs": {"finding": finding}, "type": "array", "items": items}, ()) == {
        "$defs": {
            "finding": {
                "type": "object",
                "properties": {"default": {"enum": ["x"], "type": "string"}},
                "required": ["default"],
                "additionalProperties": False,
            }
        },
        "type": "array",
        "items": {"anyOf": [{"$ref": "#/$defs/finding"}]},
    }


@pytest.mark.parametrize("route", ROUTES)
async def test_a_rejected_schema_says_how_to_go_without(server, tmp_path, route):
    def script(call):
        asks = {"response_format", "output_config", "format"} & call.body.keys()
        return Fail(400, f"{asks.pop()} is not supported") if asks else "5"

    server.script, request = script, prompt("?", schema=SCHEMA)
    with pytest.raises(ModelError, match="rejects the reply schema; set `structured: false`"):
        await ask_one(tmp_path, server.profile(route), request)
    assert (await ask_one(tmp_path, server.profile(route), request, structured=False)).text == "5"


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("'temperature' is unsupported", "rejects the setting temperature;"),
        ("bad request", "options sent were: .*temperature, top_p"),
    ],
)
async def test_a_rejected_setting_stops_the_run_and_is_named(
    server, tmp_path, route, message, advice
):
    server.script = Fail(400, message)
    options = {"temperature": 0, "top_p": 1}
    with pytest.raises(ModelError, match=advice):
        await ask(tmp_path, server.profile(route), numbered(9), options=options, concurrency=1)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("openai/x", {"model": "y"}, "voirdire sets model"),
        ("openai/x", {"n": 3}, "voirdire sets n"),
        ("openai/x", {"temprature": 0}, "did you mean 'temperature'"),
        ("openai/x", {"response_format": {}}, "structured: false"),
        ("gemini/x", {"stream": True}, "voirdire sets stream"),
        ("anthropic/x", {"messages": []}, "voirdire sets messages"),
        ("anthropic/x", {"output_config": {"format": {}}}, "structured: false"),
        ("x", {"truncate": True}, "voirdire sets truncate"),
        ("x", {"numctx": 9}, "did you mean 'num_ctx'"),
        ("x", {"num_ctx": "8k"}, "count of tokens"),
        ("x", {"max_tokens": 1, "num_predict": 2}, "unknown option max_tokens"),
    ],
)
def test_an_option_that_would_be_dropped_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        build(model, options=options)


async def test_the_options_of_a_compatible_server_pass_through(server, tmp_path):
    options = {"top_k": 4, "min_p": 0.1, "min_tokens": 1, "repetition_penalty": 1.1}
    await ask_one(tmp_path, server.profile(), options=options)
    assert server.calls[0].body.items() >= options.items()


async def test_anthropic_takes_the_system_prompt_apart_and_leaves_room_to_think(server, tmp_path):
    turns = [{"role": "system", "content": "Be fair."}, {"role": "user", "content": "?"}]
    options = {"thinking": {"budget_tokens": 8000}, "output_config": {"effort": "low"}}
    profile = {"model": "anthropic/judge", "base_url": f"{server.url}/v1/", "options": options}
    await ask_one(tmp_path, profile, Request(turns, SCHEMA))
    (call,) = server.calls
    assert (call.path, call.headers["anthropic-version"]) == ("/v1/messages", "2023-06-01")
    assert (call.body["system"], call.body["messages"]) == ("Be fair.", turns[1:])
    assert call.body["max_tokens"] == 8000 + 4096
    assert call.body["output_config"].keys() == {"effort", "format"}


async def test_ollama_options_go_where_ollama_reads_them(server, tmp_path):
    await ask_one(tmp_path, server.profile("ollama"), options={"think": False, "seed": 1})
    body = server.calls[0].body
    assert (body["think"], body["options"]) == (False, {"num_ctx": 8192, "seed": 1})


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":5000", "http://127.0.0.1:5000"),
        (" 'box' ", "http://box:11434"),
        ("box:5000/ollama/", "http://box:5000/ollama"),
        ("http://box", "http://box"),
        ("https://box:5000", "https://box:5000"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::]:5000", "http://[::1]:5000"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_ollama_host_in_each_spelling(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert build("hermes3:8b").address() == f"hermes3:8b at {address}"


async def test_an_ollama_model_replaced_mid_run_stops_it_and_taints_no_ledger(server, tmp_path):
    def script(call):
        if call.index == 3:
            server.models["judge:latest"] = "d2"
        return server.models["judge:latest"]

    server.script = script
    with pytest.raises(ModelError, match="changed during the run"):
        await ask(tmp_path, server.profile("ollama"), numbered(6), concurrency=1)
    for digest in ("d2", "d1"):
        server.models["judge:latest"] = digest
        replies = await ask(tmp_path, server.profile("ollama"), numbered(6))
        assert {reply.text for reply in replies} == {digest}


async def test_the_ollama_route_at_another_kind_of_server_names_the_right_route(server, tmp_path):
    with pytest.raises(ModelError, match="use the model openai/judge"):
        await ask_one(tmp_path, {"model": "judge", "base_url": f"{server.url}/v1"})
