"""The benchmark counts a client's cost only if the client really did the work."""

import pytest

from benchmarks.harness import calling, process, workload
from benchmarks.harness.server import serving


def test_every_prompt_has_the_stated_length():
    prompts = {
        workload.PROMPT.replace("{{ claim }}", item["claim"]).replace(
            "{{ evidence }}", item["evidence"]
        )
        for item in workload.items(50)
    }
    assert (len(prompts), {*map(len, prompts)}) == (50, {workload.PROMPT_CHARACTERS})


def test_a_run_answered_from_its_ledger_cannot_pass_for_calls(tmp_path):
    bench = calling.Bench(tmp_path, 1, None)
    with serving() as server:
        pack = bench.pack(server, 200)
        _, served = bench.judge(calling.API, pack, server, 200)
        assert served.first_request < served.last_reply
        with pytest.raises(RuntimeError, match="made 0 calls, not 200"):
            bench.judge(calling.CLI, pack, server, 200)


def test_a_crash_cannot_pass_for_a_failed_judge():
    assert process.run(process.PYTHON, "-c", "exit(1)", exit_codes=(1,)).wall > 0
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        process.run(process.PYTHON, "-c", "1 / 0", exit_codes=(1,))
