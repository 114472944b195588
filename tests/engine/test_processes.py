"""Commands that are killed, interrupted, run twice at once or left with a hung judge."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.calls import ask, numbered
from tests.support.server import Break

ITEMS = 40
PROGRAM = f"""
import asyncio, json, pathlib, signal, sys
from tests.support.calls import ask, numbered
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
replies = asyncio.run(ask(pathlib.Path(sys.argv[1]), json.loads(sys.argv[2]), numbered({ITEMS})))
print(json.dumps([reply.failure or reply.text for reply in replies]))
"""


@pytest.fixture
def start(tmp_path):
    started = []

    def start(**profile):
        command = [sys.executable, "-c", PROGRAM, str(tmp_path), json.dumps(profile)]
        root = Path(__file__).parents[2]
        started.append(subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def output(process):
    return json.loads(process.communicate(timeout=60)[0])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
async def test_stopping_a_command_loses_only_the_calls_in_flight(server, start, tmp_path, stop):
    server.script = lambda call: call.prompt if call.index < 25 else Break.HANG
    process = start(**server.profile(), concurrency=4)
    server.wait_for(25 + 4)
    process.send_signal(stop)
    assert process.wait(30) == -stop
    server.script = lambda call: call.prompt
    replies = await ask(tmp_path, server.profile(), numbered(ITEMS))
    assert [reply.text for reply in replies] == [f"item {n}" for n in range(ITEMS)]
    assert len(server.calls) == ITEMS + 4


def test_two_commands_on_one_ledger_pay_once_and_agree(server, start):
    server.script, server.delay = lambda call: str(call.index), 0.1
    first, second = start(**server.profile()), start(**server.profile())
    assert output(first) == output(second)
    assert len(server.calls) == ITEMS


def test_a_hung_python_judge_does_not_block_exit(start, tmp_path):
    (tmp_path / "stuck.py").write_text("import time\ndef judge(item): time.sleep(600)")
    process = start(model="python:stuck:judge", timeout=0.05, attempts=1)
    assert output(process) == ["timeout"] * ITEMS


def test_ctrl_c_reaches_an_async_judge_that_never_awaits(start, tmp_path):
    calls = tmp_path / "calls"
    (tmp_path / "busy.py").write_text(
        "import time\nasync def judge(item):\n"
        f"    with open({str(calls)!r}, 'a') as file: file.write('x')\n"
        "    time.sleep(0.2)\n    return 'ok'"
    )
    process = start(model="python:busy:judge", concurrency=1)
    while not calls.exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT
    assert len(calls.read_text()) < ITEMS
