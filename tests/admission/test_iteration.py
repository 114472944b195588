"""Attempts, held-out items, and items that the prompt gives away."""

import shutil

import pytest

from tests.support.packs import labelled_items, oracle


@pytest.fixture
def ready(pack, server):
    server.script = oracle
    pack.profile(**server.profile())
    pack.suite(labelled_items(300))
    return pack


def test_edits_and_fresh_starts_are_attempts_and_resuming_is_not(ready, server):
    def attempts(*flags):
        return ready.json("calibrate", "--profile", "judge", *flags)["attempts"]["profile"]

    assert [attempts("--max-calls", 5), attempts(), attempts()] == [1, 1, 1]
    ready.profile(prompt="Look again: {{ text }}")
    assert [attempts(), attempts("--fresh"), attempts()] == [2, 3, 3]
    ready.suite(labelled_items(302))
    ready.profile("renamed", **server.profile(), prompt="Once more: {{ text }}")
    assert ready.json("calibrate", "--profile", "renamed")["attempts"] == {"profile": 1, "suite": 4}


def test_tuning_and_held_out_items_never_meet_even_as_the_suite_grows(ready, server):
    def asked(*flags):
        start = len(server.calls)
        result = ready.json("calibrate", "--all-items", "--fresh", *flags)
        return result, {int(call.prompt.split()[-3]) for call in server.calls[start:]}

    ready.suite([row | {"group": n // 2} for n, row in enumerate(labelled_items(300))])
    ready.profile(holdout=0.5)
    tuning, tuned_on = asked("--tune")
    assert tuning["status"] == "comparison_only"
    assert ready.run("verify").exit_code == 1

    ready.suite([row | {"group": n // 2} for n, row in enumerate(labelled_items(400))])
    server.script = lambda call: "good" if "77" in call.prompt else oracle(call)
    admission, held_out = asked()
    assert not {n // 2 for n in tuned_on} & {n // 2 for n in held_out}
    assert tuned_on | held_out >= set(range(300))
    assert (admission["attempts"]["profile"], admission["misses"]) == (1, [])
    assert ready.run("verify").exit_code == 0


def test_an_item_in_the_prompt_does_not_count(ready, server):
    ready.profile(prompt='For example, "Item 7  is bad" is bad.\nNow: {{ text }}')
    result = ready.json("calibrate", "--all-items")
    assert (result["suite"]["excluded"], result["items"], len(server.calls)) == (["i7"], 299, 299)


def test_text_that_all_items_share_with_the_prompt_excludes_none(ready):
    task = "Check the dates and the figures"
    ready.suite(labelled_items(40, task=task))
    ready.profile(prompt=task + ", or: {{ task }} {{ text }}")
    assert ready.json("calibrate")["items"] == 40


def test_every_second_chance_is_an_attempt(ready):
    def attempts(*flags):
        return ready.json("calibrate", *flags)["attempts"]["profile"]

    assert [attempts(), attempts("--all-items"), attempts("--runs", 2)] == [1, 2, 3]
    shutil.rmtree(ready.root / ".voirdire")
    assert attempts("--runs", 2) == 4


def test_tuning_counts_once_the_holdout_has_grown_over_it(ready):
    ready.profile(holdout=0.1)
    ready.run("calibrate", "--tune")
    ready.profile(holdout=0.9)
    assert ready.json("calibrate")["attempts"]["profile"] == 2
