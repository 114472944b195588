"""Concurrency, deadlines, retries, back-off and the budget."""

import asyncio

import pytest

from tests.support.calls import ask, ask_one, numbered
from tests.support.server import Break, Fail, Say, free_port
from voirdire.engine import caller
from voirdire.engine.engine import OUTAGE_CALLS, Job
from voirdire.engine.progress import Budget, Progress
from voirdire.engine.throttle import Throttle
from voirdire.errors import ModelError
from voirdire.models.protocol import Cause


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(caller, "_backoff", lambda state: 0.002 * 2**state.attempt_number)


def number(call):
    return int(call.prompt.split()[1])


async def test_slow_and_fast_replies_keep_to_their_own_requests(server, tmp_path):
    server.script = lambda call: Say(call.prompt, delay=0.1 - number(call) % 3 * 0.03)
    replies = await ask(tmp_path, server.profile(), numbered(15), concurrency=5)
    assert [reply.text for reply in replies] == [f"item {n}" for n in range(15)]
    assert server.peak == 5


async def test_concurrency_is_not_capped_by_the_connection_pool(server, tmp_path):
    server.script = Break.HANG
    run = asyncio.create_task(ask(tmp_path, server.profile(), numbered(200), concurrency=150))
    await asyncio.to_thread(server.wait_for, 150)
    run.cancel()
    await asyncio.wait([run])
    assert len(server.calls) == 150


async def test_a_server_that_never_answers_is_a_timeout_after_the_last_attempt(server, tmp_path):
    server.script = Break.HANG
    reply = await ask_one(tmp_path, server.profile(), timeout=0.2, attempts=2)
    server.wait_for(2)
    assert (reply.failure, len(server.calls)) == (Cause.TIMEOUT, 2)


@pytest.mark.parametrize("fault", [Fail(500), Fail(503), Fail(529), Break.RESET, Break.HALF])
async def test_a_passing_fault_is_asked_again(server, tmp_path, fault):
    server.script = [fault, fault, "fine"]
    assert (await ask_one(tmp_path, server.profile())).text == "fine"
    assert len(server.calls) == 3


async def test_a_429_is_waited_out_whatever_its_words(server, tmp_path):
    server.script = [Fail(429, "request 84031 throttled: quota 401", retry_after=0.3), "fine"]
    assert (await ask_one(tmp_path, server.profile())).text == "fine"
    assert server.calls[1].at - server.calls[0].at >= 0.3


async def test_retry_after_pauses_the_other_calls_too(server, tmp_path):
    server.script = [Fail(429, retry_after=0.3), "fine"]
    await ask(tmp_path, server.profile(), numbered(2), concurrency=1, attempts=1)
    assert server.calls[1].at - server.calls[0].at >= 0.3


async def test_a_lasting_429_is_a_failure_after_the_last_attempt(server, tmp_path):
    server.script = Fail(429, retry_after=0)
    assert (await ask_one(tmp_path, server.profile(), attempts=3)).failure is Cause.RATE_LIMIT
    assert len(server.calls) == 3


async def test_a_wait_of_hours_stops_the_run(server, tmp_path):
    server.script = Fail(429, retry_after=7200)
    with pytest.raises(ModelError, match="wait of 7,200 s"):
        await ask_one(tmp_path, server.profile())


@pytest.mark.parametrize("room", [1, 4])
async def test_backing_off_to_what_the_server_allows_loses_no_call(server, tmp_path, room):
    server.script = lambda _: Fail(429) if server.in_flight > room else Say("ok", delay=0.003)
    replies = await ask(tmp_path, server.profile(), numbered(200), concurrency=16)
    assert [reply.failure for reply in replies] == [None] * 200
    assert len(server.calls) < 330


async def test_concurrency_recovers_after_a_rate_limit(server, tmp_path):
    widths = []

    def script(call):
        widths.append(server.in_flight)
        return Fail(429, retry_after=0) if call.index < 4 else Say("ok", delay=0.03)

    server.script = script
    await ask(tmp_path, server.profile(), numbered(50), concurrency=4)
    assert max(widths[4:8]) <= 2
    assert max(widths[20:]) == 4


async def test_a_cancelled_call_gives_its_place_back():
    throttle = Throttle(1)

    async def enter():
        async with throttle:
            pass

    async with throttle:
        waiting, admitted = asyncio.create_task(enter()), asyncio.create_task(enter())
        await asyncio.sleep(0)
        waiting.cancel()
    admitted.cancel()
    await asyncio.wait([waiting, admitted])
    await asyncio.wait_for(enter(), 5)
    assert waiting.cancelled() and admitted.cancelled()


async def test_spent_quota_stops_at_once_and_keeps_finished_work(server, tmp_path):
    server.script = ["a", "b", Fail(429, code="insufficient_quota")]
    with pytest.raises(ModelError, match="quota is spent"):
        await ask(tmp_path, server.profile(), numbered(5), concurrency=1)
    assert len(server.calls) == 3
    server.script = "c"
    replies = await ask(tmp_path, server.profile(), numbered(5))
    assert "".join(reply.text for reply in replies) == "abccc"


@pytest.mark.parametrize("max_calls", [None, 2])
async def test_an_unreachable_server_is_an_error_and_not_a_judge_failure(tmp_path, max_calls):
    profile = {"model": "openai/judge", "base_url": f"http://127.0.0.1:{free_port()}"}
    with pytest.raises(ModelError, match="can't connect"):
        await ask(Job(tmp_path, Budget(max_calls)), profile, numbered(5))


async def test_an_outage_stops_a_long_run(server, tmp_path):
    server.script = lambda call: "ok" if call.index < 10 else Fail(503)
    with pytest.raises(ModelError, match="isn't answering"):
        await ask(tmp_path, server.profile(), numbered(1000), attempts=1)
    assert len(server.calls) < 2 * OUTAGE_CALLS


async def test_many_slow_failures_among_answers_are_not_an_outage(server, tmp_path):
    server.script = lambda call: Fail(503, delay=0.5) if number(call) % 2 else "ok"
    count = 3 * OUTAGE_CALLS
    for concurrency in (count, 32):  # the second run asks for the failures alone
        replies = await ask(
            tmp_path, server.profile(), numbered(count), attempts=1, concurrency=concurrency
        )
        assert [reply.failure for reply in replies] == [None, Cause.TRANSPORT] * (count // 2)
        server.script = Fail(503)


async def test_the_budget_caps_calls_and_the_next_run_goes_on(server, tmp_path):
    for answered in (7, 14, 20):
        job = Job(tmp_path, Budget(7))
        replies = await ask(job, server.profile(), numbered(20))
        assert sum(reply is not None for reply in replies) == len(server.calls) == answered
        assert job.budget.exhausted == (answered < 20)


async def test_retries_spend_the_budget_and_a_call_cut_short_by_it_is_no_failure(server, tmp_path):
    server.script = Fail(500)
    assert await ask(Job(tmp_path, Budget(3)), server.profile(), numbered(2)) == [None, None]
    assert len(server.calls) == 3


async def test_progress_counts_stored_repeated_and_failed_requests(server, tmp_path):
    class Tally(Progress):
        left = 0

        def expect(self, task, count):
            self.left += count

        def advance(self, task, count):
            self.left -= count

    await ask(tmp_path, server.profile(), numbered(2))
    server.script = lambda call: Fail(500) if number(call) == 4 else "ok"
    job = Job(tmp_path, progress=Tally())
    await ask(job, server.profile(), numbered(5) * 2, attempts=1)
    assert job.progress.left == 0
