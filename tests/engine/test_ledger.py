"""What is asked again and what isn't."""

import json

import pytest

from tests.support.calls import ask, ask_one, numbered, prompt
from tests.support.server import Fail, FakeServer, Say
from voirdire.engine.engine import Job
from voirdire.engine.progress import Budget
from voirdire.errors import InputError, ModelError
from voirdire.models.protocol import Cause, Request


def ledger_in(pack):
    (path,) = pack.glob(".voirdire/ledger-*.jsonl")
    return path


def texts(replies):
    return [reply and reply.text for reply in replies]


async def test_a_second_run_asks_nothing_and_gives_the_same_replies(server, tmp_path):
    server.script = lambda call: f"é\u2028\r\n\ud83d {call.index}"
    first = await ask(tmp_path, server.profile(), numbered(20))
    assert await ask(tmp_path, server.profile(), numbered(20), concurrency=2, timeout=9) == first
    assert len(server.calls) == 20


@pytest.mark.parametrize(
    "change",
    [
        {"model": "openai/another"},
        {"model": "gemini/judge"},
        {"options": {"temperature": 1}},
        {"structured": False},
        {"context_window": 4096},
    ],
)
async def test_one_judge_is_never_credited_with_the_replies_of_another(server, tmp_path, change):
    server.script = ["pass", "fail"]
    await ask_one(tmp_path, server.profile())
    assert (await ask_one(tmp_path, server.profile(), **change)).text == "fail"


async def test_the_same_name_on_another_server_is_another_judge(server, tmp_path):
    await ask_one(tmp_path, server.profile())
    with FakeServer("elsewhere") as other:
        assert (await ask_one(tmp_path, other.profile())).text == "elsewhere"


async def test_everything_in_a_request_is_in_its_key(server, tmp_path):
    requests = [
        prompt("a"),
        prompt("b"),
        Request([{"role": "system", "content": "a"}]),
        prompt("a", schema={"type": "object"}),
        prompt("a", choices=["yes"]),
        prompt("a", fields={"x": 1}),
        prompt("a", text_pair="b"),
    ]
    await ask(tmp_path, server.profile(), requests + requests)
    assert len(server.calls) == len(requests)


async def test_repeats_are_separate_calls(server, tmp_path):
    server.script = ["yes", "no", "yes"]
    repeats = [prompt("same", run=run) for run in (1, 2, 3)]
    replies = await ask(tmp_path, server.profile(), repeats, concurrency=1)
    assert texts(replies) == ["yes", "no", "yes"]


async def test_a_transport_error_is_asked_again(server, tmp_path):
    server.script = [Fail(500), "fine"]
    assert (await ask_one(tmp_path, server.profile(), attempts=1)).failure is Cause.TRANSPORT
    assert (await ask_one(tmp_path, server.profile(), attempts=1)).text == "fine"


@pytest.mark.parametrize("finish", ["refusal", "length"])
async def test_a_judge_failure_stays_on_the_record(server, tmp_path, finish):
    server.script = [Say("no", finish), "fine"]
    first = await ask_one(tmp_path, server.profile())
    assert first.failure
    assert await ask_one(tmp_path, server.profile()) == first


async def test_resuming_matches_on_content_and_not_on_position(server, tmp_path):
    server.script = lambda call: call.prompt
    await ask(tmp_path, server.profile(), numbered(5))
    replies = await ask(tmp_path, server.profile(), numbered(8)[:2:-1])
    assert texts(replies) == [f"item {number}" for number in (7, 6, 5, 4, 3)]
    assert len(server.calls) == 8


async def test_a_torn_last_line_costs_one_call(server, tmp_path):
    first = await ask(tmp_path, server.profile(), numbered(5))
    path = ledger_in(tmp_path)
    path.write_bytes(path.read_bytes()[:-20])
    for _ in range(2):
        assert await ask(tmp_path, server.profile(), numbered(5)) == first
        assert len(server.calls) == 6


@pytest.mark.parametrize(
    ("record", "message"), [({"format_version": 2}, "newer voirdire"), ({"key": "k"}, "damaged")]
)
async def test_a_ledger_that_cannot_be_read_is_left_alone(server, tmp_path, record, message):
    await ask_one(tmp_path, server.profile())
    ledger_in(tmp_path).write_text(text := json.dumps(record) + "\n")
    with pytest.raises(InputError, match=message):
        await ask_one(tmp_path, server.profile())
    assert ledger_in(tmp_path).read_text() == text


async def test_fresh_asks_anew(server, tmp_path):
    server.script = ["old", "new", "newer"]
    await ask_one(tmp_path, server.profile())
    assert (await ask_one(Job(tmp_path, fresh=True), server.profile())).text == "new"
    assert (await ask_one(tmp_path, server.profile())).text == "new"
    assert (await ask_one(Job(tmp_path, fresh=True), server.profile())).text == "newer"


@pytest.mark.parametrize("fresh", [True, False])
async def test_an_interrupted_fresh_start_resumes(server, tmp_path, fresh):
    await ask(tmp_path, server.profile(), numbered(6))
    server.script = "new"
    await ask(Job(tmp_path, Budget(2), fresh=True), server.profile(), numbered(6))
    assert (
        texts(await ask(Job(tmp_path, fresh=fresh), server.profile(), numbered(6))) == ["new"] * 6
    )
    assert len(server.calls) == 12


async def test_an_old_reply_never_stands_in_for_one_lost_in_a_fresh_start(server, tmp_path):
    server.script = ["old", Fail(500), "new"]
    await ask_one(tmp_path, server.profile())
    await ask_one(Job(tmp_path, fresh=True), server.profile(), attempts=1)
    for _ in range(2):
        assert (await ask_one(tmp_path, server.profile())).text == "new"


async def test_no_reply_from_before_a_fresh_start_comes_back(server, tmp_path):
    await ask(tmp_path, server.profile(), numbered(3))
    await ask_one(Job(tmp_path, fresh=True), server.profile())
    await ask(tmp_path, server.profile(), numbered(3))
    assert len(server.calls) == 7


@pytest.mark.parametrize("concurrency", [1, 16])
async def test_a_new_version_mid_run_stops_it_and_the_next_run_is_all_new(
    server, tmp_path, concurrency
):
    # Out of order, as when a provider rolls a version out over several machines.
    server.script = lambda call: Say("x", version="v2" if call.index == 20 else "v1", delay=0.01)
    with pytest.raises(ModelError, match="changed from v1 to v2"):
        await ask(tmp_path, server.profile(), numbered(60), concurrency=concurrency)
    server.script = Say("x", version="v2")
    replies = await ask(tmp_path, server.profile(), numbered(60))
    assert {reply.version for reply in replies} == {"v2"}


async def test_a_new_version_between_two_halves_of_a_run_stops_it(server, tmp_path):
    await ask(tmp_path, server.profile(), numbered(3))
    server.version = "v2"
    with pytest.raises(ModelError, match="changed from judge to v2"):
        await ask(tmp_path, server.profile(), numbered(6))
