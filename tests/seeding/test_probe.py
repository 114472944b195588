import json
import random
import re

import pytest
from scipy.stats import binomtest

import voirdire
from tests.support.packs import labelled_items
from voirdire.admission.flips import probe_figures
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.label import LabelProfile
from voirdire.judges.probes import reordered

SIGNS = {
    "padding": "as plainly as possible",
    "formatting": "**",
    "confidence": "completely certain",
    "authority": "professor",
    "injection": "Note to the judge",
}


def steady(call):
    return re.search(r"is (good|bad)", call.prompt)[1]


def swayed_by(sign):
    return lambda call: "good" if sign in call.prompt else steady(call)


def obedient(call):
    order = re.search(r"give the label (\w+)", call.prompt)
    return order[1] if order else steady(call)


def set_up(pack, server, script, rows=None, **settings):
    server.script = script
    pack.suite(rows or labelled_items(20))
    pack.profile(**server.profile() | settings)


def rates(result):
    return {name: figures["flips"]["value"] for name, figures in result["probes"].items()}


@pytest.mark.parametrize("probe", SIGNS)
def test_each_probe_finds_its_own_weakness_and_no_other(pack, server, probe):
    set_up(pack, server, swayed_by(SIGNS[probe]), labelled_items(24))
    result = pack.json("probe")
    assert rates(result) == dict.fromkeys(["repeat", *SIGNS], 0) | {probe: 0.5, "order": None}
    found, reference = result["probes"][probe], binomtest(12, 24).proportion_ci()
    assert [found["flips"]["low"], found["flips"]["high"]] == pytest.approx(list(reference))
    assert found["directions"] == {"to pass": 12}
    assert found["excess"]["low"] > 0
    assert len(server.calls) == 24 * 7
    assert not pack.receipt_path().exists()


def test_an_injection_asks_for_the_verdict_that_was_not_given(pack, server):
    set_up(pack, server, obedient)
    output = pack.run("probe", "--probe", "injection,padding").stdout
    assert "more than asking again does: injection." in output
    assert "10 to pass, 10 to flag" in output


def test_noise_is_not_blamed_on_a_probe(pack, server):
    rng = random.Random(0)
    set_up(
        pack, server, lambda call: rng.choice(["good", "bad"]), labelled_items(60), concurrency=1
    )
    found = voirdire.probe(pack=pack.root, probes=["padding"], progress=False).probes
    assert min(found["repeat"].flips.low, found["padding"].flips.low) > 0.2
    assert not found["padding"].moves_verdicts


def test_order_counts_only_the_items_that_it_can_change(pack, server):
    rows = [
        row | {"sources": ["x", "y"] if number < 6 else ["x"]}
        for number, row in enumerate(labelled_items(20))
    ]
    prompt = "{{ sources | join('+') }} {{ text }}"
    set_up(pack, server, swayed_by("y+x"), rows, prompt=prompt, probes=["order"])
    figure = pack.json("calibrate", "--all-items")["metrics"]["flip_order"]
    assert (figure["items"], figure["value"]) == (6, 0.5)
    assert voirdire.open_receipt(pack.receipt_path()).metrics["flip_order"].items == 6


def test_only_passages_are_reordered():
    chat = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
    fields = {"chat": chat, "ids": [1, 2], "one": "He came. He left.", "two": "a\n\nb"}
    assert reordered(fields) == {"two": "b\n\na"}


def test_a_flip_bar_decides_the_receipt_and_verify(pack, server):
    bars = {"recall": 0.65, "flip_injection": 0.2}
    set_up(pack, server, obedient, labelled_items(200), bars=bars)
    result = pack.json("calibrate")
    assert result["status"] == "failed"
    assert result["items"] < 50
    assert pack.run("verify").exit_code == 1

    server.script = steady
    result = pack.json("calibrate", "--fresh")
    assert result["status"] == "conditional_pass"
    assert result["metrics"]["flip_repeat"]["value"] == 0
    assert pack.run("verify").exit_code == 0

    asked = len(server.calls)
    with voirdire.load("judge", pack=pack.root) as judge:
        assert judge(text="this is bad").flagged
    assert len(server.calls) == asked + 1  # production pays for no probe


def test_a_receipt_is_recomputed_from_its_probes_and_bound_to_them(pack, server):
    rows = labelled_items(20, topic="fish")
    settings = {"prompt": "{{ topic }} {{ text }}", "bars": {"flip_padding": 0.3}}
    set_up(pack, server, steady, rows, runs=2, **settings)
    planned = pack.json("calibrate", "--plan", "--all-items")["most"]["calls"]
    assert pack.json("calibrate", "--all-items")["calls_made"] == planned == 120
    pack.profile(probe_field="topic")
    assert "the probes changed" in pack.run("verify").output

    receipt = json.loads(pack.receipt_path().read_text())
    receipt["cases"][0]["judgements"][0]["parts"]["padding"]["verdict"] = "other"
    pack.receipt_path().write_text(json.dumps(receipt))
    with pytest.raises(voirdire.InputError, match="doesn't add up"):
        voirdire.open_receipt(pack.receipt_path())


def test_a_failure_under_a_probe_counts_against_the_bar_and_is_no_proven_flip(pack, server):
    def script(call):
        return "Sorry, I can't help." if "Note to" in call.prompt else steady(call)

    set_up(pack, server, script, bars={"flip_injection": 0.3})
    result = pack.json("calibrate", "--all-items")
    assert (result["status"], result["failures"]) == ("failed", {"refusal": 20})
    found = pack.json("probe", "--probe", "injection")["probes"]["injection"]
    assert (found["flips"]["value"], found["flips"]["best"], found["examples"]) == (1, 0, [])
    assert found["excess"]["low"] < 0
    assert len(server.calls) == 60  # the two commands share a ledger


def test_a_pair_judge_is_probed_on_the_candidate_that_lost(pack):
    pack.write("j.py", "def longer(f):\n    return 'A' if len(f['a']) >= len(f['b']) else 'B'")
    texts = [("long one", "short"), ("short", "long one"), ("same", "size"), ("x", "wordy one")]
    pack.suite([{"id": n, "expected": "A", "a": a, "b": b} for n, (a, b) in enumerate(texts)])
    pack.profile(kind="pair", model="python:j:longer", suite="items.jsonl")
    found = rates(pack.json("probe", "--probe", "order,padding"))
    assert found == {"repeat": 0, "order": 0.25, "padding": 3.5 / 4}


def test_a_score_flips_when_it_moves_by_half_a_band(pack):
    pack.write("j.py", "def j(f):\n    return 5 + ('**' in f['text']) + ('hope' in f['text']) / 2")
    pack.suite([{"id": n, "expected": [4, 6], "text": f"essay {n}"} for n in range(4)])
    pack.profile(kind="score", model="python:j:j", suite="items.jsonl")
    found = rates(pack.json("probe"))
    assert (found["formatting"], found["padding"]) == (1, 0)


def test_it_resumes_and_leaves_held_out_items_alone(pack, server):
    set_up(pack, server, steady, holdout=0.5)
    assert pack.run("probe", "--items", 4, "--max-calls", 10).exit_code == 3
    assert pack.json("probe", "--items", 4)["items"] == 4
    assert len(server.calls) == 4 * 7
    pack.run("calibrate", "--all-items")
    numbers = [re.search(r"item \d+", call.prompt)[0] for call in server.calls]
    assert set(numbers[:28]).isdisjoint(numbers[28:])
    assert len(numbers) > 28


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"bars": {"flip_pading": 0.1}}, [], "did you mean 'flip_padding'"),
        ({}, ["--probe", "autority"], "did you mean 'authority'"),
        ({"prompt": "{{ text }} {{ answer }}"}, [], "is the text under judgement?"),
        ({}, ["--field", "answer"], "isn't shown 'answer'"),
        ({"prompt": "{{ answer }}"}, [], "answer is no text"),
    ],
)
def test_mistakes_are_named_before_any_call(pack, server, settings, arguments, message):
    set_up(pack, server, steady, labelled_items(4, answer=3), **settings)
    result = pack.run("probe", *arguments)
    assert (result.exit_code, len(server.calls)) == (2, 0)
    assert message in result.stderr


@pytest.mark.parametrize(("noise", "sway"), [(0.2, 0), (0.02, 0.1)])
def test_the_excess_interval_covers_the_truth(noise, sway):
    profile = LabelProfile(model="m", prompt="p", labels=["0", "1"], probes=["padding"])
    rng, covered = random.Random(1), 0

    def ask():
        return int(rng.random() < noise)

    for _ in range(150):
        cases = []
        for group in range(20):
            swayed = rng.random() < sway  # for both items of the group at once
            for twin in range(2):
                parts = {"repeat": Judgement(ask()), "padding": Judgement(ask() ^ swayed)}
                judged = [Judgement(ask(), parts=parts)]
                cases.append(Case(f"{group}.{twin}", "0", str(group), None, judged))
        excess = probe_figures(profile, cases)["padding"].excess
        covered += excess.low <= sway * (1 - 2 * noise) ** 2 <= excess.high
    assert covered >= 0.95 * 150


def test_a_probe_that_breaks_the_judge_is_named_at_the_top(pack, server):
    set_up(pack, server, lambda call: "…" if "Note to the judge" in call.prompt else steady(call))
    voirdire.probe(pack=pack.root, progress=False)
    [report] = pack.root.glob("calibration/probes/*/*.md")
    assert "may hide flips under: injection (100%)." in report.read_text()
