"""Whole studies against a scripted model on a real server."""

import asyncio
import json
import shutil
import subprocess
import sys
from random import Random

import pytest
from click.testing import CliRunner

from tests.support import study_reference as reference
from tests.support.server import Fail, FakeServer, Say
from tests.support.studies import (
    answering,
    edit_plan,
    finished,
    invented_rows,
    ledger_rows,
    locked,
    write_rows,
)
from voirdire.api.study import (
    dry_run_study,
    init_study,
    lock_study,
    read_study,
    run_study,
    run_study_async,
)
from voirdire.cli.main import main
from voirdire.errors import InputError, ModelError
from voirdire.study.lock import open_design

ROWS = [*invented_rows("north"), *invented_rows("south")]
LEAN = {"k": [1], "arms__random_shots": False}


def by_luck(target, shots):
    return Random(str([target["id"], *(shot["id"] for shot in shots)])).random() < 0.4


def verdicts(folder):
    return {one.organization: one for one in read_study(folder, progress=False).readings}


@pytest.fixture(scope="module")
def lucky(tmp_path_factory):
    with FakeServer(answering(ROWS, by_luck)) as server:
        yield finished(tmp_path_factory.mktemp("lucky"), server), server


@pytest.fixture
def copy(lucky, tmp_path):
    return shutil.copytree(lucky[0], tmp_path / "copy")


def test_each_distinct_prompt_is_asked_once_and_greedily(lucky):
    folder, server = lucky
    total = dry_run_study(folder).cost.arms["total"]
    assert len(ledger_rows(folder)) == total.distinct_generations < total.generations
    assert len({json.dumps(call.body) for call in server.calls}) == total.distinct_generations
    assert run_study(folder, progress=False).generated == 0
    assert len(server.calls) == total.distinct_generations
    sent = server.calls[0].body
    assert (sent["temperature"], sent["repetition_penalty"], sent["max_tokens"]) == (0, 1, 256)


def test_the_contrasts_equal_those_worked_out_from_the_corpora(lucky):
    north, south = open_design(lucky[0])[0].organizations

    def score(target, pool):
        shots = reference.nearest(pool, [target], 3)[0][::-1] if pool else []
        return by_luck({"id": target.id}, [{"id": shot.id} for shot in shots])

    differences = {
        "own - sibling": lambda t, own, sibling: score(t, own) - score(t, sibling),
        "own - none": lambda t, own, sibling: score(t, own) - score(t, None),
        "sibling - foreign": lambda t, own, sibling: (
            score(t, sibling) - sum(score(t, half.pool) for half in south.partitions[0]) / 2
        ),
    }
    found = read_study(lucky[0]).readings[1]
    assert (found.organization, found.method) == ("north", "retrieval-k3")
    for name, difference in differences.items():
        runs = [
            [
                (t.id, t.change_id, side, difference(t, halves[side].pool, halves[1 - side].pool))
                for side in (0, 1)
                for t in halves[side].targets
            ]
            for halves in north.partitions
        ]
        estimate, draws = reference.crossed(runs, 200)
        contrast = found.contrasts[name]
        expected = estimate, sorted(draws)[4], sorted(draws)[195]
        assert (contrast.value, contrast.low, contrast.high) == pytest.approx(expected)
    assert found.means["base"] == sum(score(t, None) for t in north.targets) / 24
    assert found.reading == "inconclusive"


def test_a_planted_convention_is_found_and_credited(tmp_path, server):
    def knows_the_project(target, shots):
        return any(shot["project"] == target["project"] for shot in shots) == (
            target["org"] == "north"
        )

    server.script = answering(ROWS, knows_the_project)
    found = verdicts(finished(tmp_path, server, **LEAN))
    assert (found["north"].reading, found["north"].holm_reading) == ("carries", "carries")
    assert found["north"].reread.attribution == "conventions"
    assert found["south"].reading == "reversed"


def test_a_contrast_planted_only_through_near_duplicates_is_attributed_to_them(tmp_path, server):
    north, south = invented_rows("north", dev=48), invented_rows("south")
    for rows in (north, south):
        for source, target in zip(rows[:18], rows[36:], strict=False):
            target |= {"before": source["before"] + " zzzzzz", "after": source["after"] + "z"}

    def copies(target, shots):
        return any(target["before"].startswith(shot["before"]) for shot in shots)

    server.script = answering(north + south, copies)
    changes = {"thresholds__max_leaking_share": 1, "thresholds__leakage_jaccard": 0.6}
    found = verdicts(finished(tmp_path, server, north, south, **LEAN, **changes))
    reread = found["north"].reread
    assert found["north"].reading == "carries"
    assert (reread.removed, reread.reading, reread.attribution) == (18, "none", "near_duplicates")
    assert (found["south"].reread.reading, found["south"].reread.attribution) == (
        "unreadable",
        "unknown",
    )
    assert "credit those, not conventions" in (tmp_path / "reading.md").read_text()


def test_a_model_that_never_matches_is_shown_as_all_ties(tmp_path, server):
    found = verdicts(finished(tmp_path, server, **LEAN))["north"]
    assert (found.all_tied, found.calibrated_reading) == (True, "inconclusive")
    assert "tied on every change" in (tmp_path / "reading.md").read_text()


def test_a_smoke_run_gives_the_hours_is_never_read_and_is_not_wasted(tmp_path, server):
    locked(tmp_path, server, **LEAN)
    with pytest.raises(InputError, match="nothing has been generated"):
        read_study(tmp_path)
    with pytest.raises(InputError, match="1 or more"):
        run_study(tmp_path, limit=0)
    smoke = run_study(tmp_path, limit=2, progress=False)
    assert smoke.generated == 2 * (2 * 3 + 2 * 2 * 2)
    cost = dry_run_study(tmp_path).cost
    assert cost.measured_on == smoke.generated
    assert cost.measured_hours * 3600 > sum(row["seconds"] for row in ledger_rows(tmp_path))
    with pytest.raises(InputError, match="smoke run, is never read"):
        read_study(tmp_path)
    with pytest.raises(InputError, match="no job 'halves-north-p99'"):
        run_study(tmp_path, jobs=["halves-north-p99"])
    assert run_study(tmp_path, progress=False).generated == smoke.remaining


def test_a_killed_run_with_a_torn_line_resumes_to_the_same_reading(tmp_path, server, lucky):
    server.script, server.delay = lucky[1].script, 0.02
    locked(tmp_path, server)
    command = [sys.executable, "-m", "voirdire", "study", "run", tmp_path, "--concurrency", "4"]
    with subprocess.Popen(command) as process:
        server.wait_for(60)
        process.kill()
    with (tmp_path / "runs" / "shared-north.jsonl").open("a") as file:
        file.write('{"format_version":1,"fingerprint":"tor')
    server.delay = 0
    assert run_study(tmp_path, progress=False).remaining == 0
    assert len(server.calls) <= len(lucky[1].calls) + 4
    assert read_study(tmp_path).readings == read_study(lucky[0]).readings


def test_a_lost_call_is_asked_again_and_never_scored(tmp_path, server):
    server.script = lambda call: Fail(503) if call.prompt == server.calls[0].prompt else "x"
    locked(tmp_path, server, **LEAN)
    with pytest.raises(ModelError, match="lost on the way to the server: 1"):
        run_study(tmp_path, progress=False)
    with pytest.raises(InputError, match="1 rows are missing"):
        read_study(tmp_path)
    server.script = "x"
    assert run_study(tmp_path, progress=False).generated == 1


def test_a_refusal_drops_its_target_from_every_arm_up_to_the_ceiling(tmp_path, server):
    def script(call):
        refuses = len(call.body["messages"]) == 1 and ROWS[59]["before"] in call.prompt
        return Say("x", finish="refusal" if refuses else "length")

    server.script = script
    finished(tmp_path, server, **LEAN)
    with pytest.raises(InputError, match=r"1 of north's 24 targets.*1 refusal"):
        read_study(tmp_path)
    edit_plan(tmp_path, thresholds__max_dropped_share=0.05)
    lock_study(tmp_path, amend="one refusal")
    reading = read_study(tmp_path)
    assert (reading.samples["north"].examples, reading.samples["north"].dropped) == (23, 1)
    assert (reading.failures, reading.cut_off) == ({"refusal": 1}, reading.generations - 1)


def test_a_server_that_changes_its_model_is_refused(tmp_path, server):
    run_study(locked(tmp_path, server, **LEAN), jobs=["shared-north"], progress=False)
    made, server.version = len(ledger_rows(tmp_path)), "another"
    with pytest.raises(ModelError, match="now answers as another"):
        run_study(tmp_path, progress=False)
    assert len(ledger_rows(tmp_path)) == made
    server.version = None
    assert run_study(tmp_path, progress=False).remaining == 0


def test_ledgers_of_two_models_or_with_a_job_missing_are_not_read(copy):
    path = copy / "runs" / "shared-south.jsonl"
    path.write_text(path.read_text().replace('"version":"coder"', '"version":"other"'))
    with pytest.raises(InputError, match="mix the models"):
        read_study(copy)
    path.unlink()
    with pytest.raises(InputError, match=r"rows are missing \(in shared-south\)"):
        read_study(copy)


@pytest.mark.parametrize(
    "change", [{"generator__max_new_tokens": 9}, {"training_size": 9}, {"k": [2]}]
)
def test_rows_of_another_design_are_not_read(copy, change):
    edit_plan(copy, **change)
    lock_study(copy, amend="another experiment")
    with pytest.raises(InputError, match=r"nothing has been generated|unfinished"):
        read_study(copy)


def test_rows_are_rescored_when_they_are_read(copy, lucky):
    for path in (copy / "runs").glob("*.jsonl"):
        path.write_text(path.read_text().replace('"exact_match":0', '"exact_match":1'))
    assert read_study(copy).readings == read_study(lucky[0]).readings


def test_a_late_amendment_shows_in_the_reading_as_text(copy):
    edit_plan(copy, sesoi=0.9)
    lock_study(copy, amend="<b>wider</b> | [x](y)")
    reading = read_study(copy)
    assert reading.amendments[0].generations == reading.generations
    assert {one.reading for one in reading.readings} == {"none"}
    markdown = (copy / "reading.md").read_text()
    assert "after the first generation" in markdown
    assert "<b>" not in markdown


def test_deleting_the_lock_does_not_hide_a_change(copy):
    (copy / "plan.lock.json").unlink()
    with pytest.raises(InputError, match="has generations but no plan"):
        lock_study(copy)
    assert lock_study(copy, amend="lost it").amendments[0].generations > 0


def test_the_commands_work_without_any_extra(tmp_path, server):
    files = [write_rows(tmp_path / f"{org}.jsonl", invented_rows(org)) for org in ("n", "s")]
    options = ["--smoke", "--model", "openai/coder", "--base-url", server.profile()["base_url"]]
    steps = [["init", *options, "--corpus", files[0], "--corpus", files[1]], ["lock"], ["dry-run"]]
    commands = [["study", *map(str, step), str(tmp_path)] for step in [*steps, ["run"], ["read"]]]
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "peft", "matplotlib", "submitit"]))
from voirdire.cli.main import main
for command in {commands!r}:
    main(command, standalone_mode=False)
main({commands[3]!r} + ["--on", "slurm"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "'plot' extra" in done.stderr
    assert "'cluster' extra" in done.stderr
    assert "In full" in done.stdout
    assert {path.suffix for path in tmp_path.glob("reading.*")} == {".json", ".md", ".html"}
    assert not (tmp_path / "forest.svg").exists()


def test_json_output_and_the_files_of_a_reading(copy):
    def call(step):
        return json.loads(CliRunner().invoke(main, ["study", step, str(copy), "--json"]).stdout)

    dry = call("dry-run")
    assert dry["distinct_generations"] <= dry["generations"] == 48 * 13
    assert call("read") == json.loads((copy / "reading.json").read_text())
    assert "south retrieval-k3" in (copy / "forest.svg").read_text()
    assert len((copy / "rows.jsonl").read_text().splitlines()) == 48 * (13 + 4)


async def test_two_commands_at_once_ask_nothing_twice(tmp_path, server):
    locked(tmp_path, server, **LEAN)
    both = await asyncio.gather(*(run_study_async(tmp_path, progress=False) for _ in range(2)))
    assert [summary.remaining for summary in both] == [0, 0]
    assert sum(summary.generated for summary in both) == len(server.calls)
    assert len({row["fingerprint"] for row in ledger_rows(tmp_path)}) == len(server.calls)


def test_the_bundled_example_can_be_run_and_read(tmp_path, server):
    init_study(tmp_path, example=True, **server.profile())
    lock_study(tmp_path)
    run_study(tmp_path, progress=False)
    samples = read_study(tmp_path).samples
    assert {name: sample.examples for name, sample in samples.items()} == {
        "harbour": 24,
        "orchard": 24,
    }


def test_a_study_that_a_short_context_made_unreadable_says_so_and_can_be_finished(tmp_path):
    answer = answering(ROWS, by_luck)
    short = Fail(400, "This model's maximum context length is 512", "context_length_exceeded")
    with FakeServer(lambda call: short if call.index % 10 == 0 else answer(call)) as server:
        folder = locked(tmp_path, server, **LEAN)
        said = CliRunner().invoke(main, ["study", "run", str(folder)]).stdout
        assert "can't be read" in said
        assert "Finished" not in said
        with pytest.raises(InputError, match="longer context"):
            read_study(folder, progress=False)
        rejected = len(server.calls[::10])
        server.script = answer
        again = run_study(folder, progress=False)
    assert (again.generated, again.remaining, again.unreadable) == (rejected, 0, [])
    assert read_study(folder, progress=False).samples["north"].dropped == 0


def test_the_hash_to_publish_is_in_the_json_of_lock(copy):
    printed = json.loads(CliRunner().invoke(main, ["study", "lock", str(copy), "--json"]).stdout)
    assert printed["digest"] == read_study(copy, progress=False).lock
