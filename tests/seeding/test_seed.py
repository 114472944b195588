import json
import re

import pytest

import voirdire
from tests.support.server import Say

PEOPLE = ["Ana Reyes", "Tom Okafor", "Lena Marsh", "Ivo Brandt"]
WORKS = ["stone bridge", "glass tower", "rose garden", "brass organ"]
GOOD = [
    {
        "id": f"g{number}",
        "claim": f"The {work} was designed by {person} in {1900 + 30 * number}.",
        "evidence": f"{person} drew the {work} ({1900 + 30 * number}).",
    }
    for number, (person, work) in enumerate(zip(PEOPLE, WORKS, strict=True))
]
PROFILE = {
    "prompt": "{{ evidence }} => {{ claim }}",
    "labels": ["fine", "wrong"],
    "flag": ["wrong"],
    "suite": "good.jsonl",
}


@pytest.fixture
def good(pack):
    return pack.suite(GOOD, "good.jsonl")


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def seeded(pack, *arguments, **keywords):
    result = voirdire.seed(*arguments, pack=pack.root, progress=False, **keywords)
    return result, rows_of(result.path)


def test_the_suite_runs_in_calibrate_as_it_is(pack, server, good):
    texts = {f"{row['evidence']} => {row['claim']}" for row in GOOD}
    server.script = lambda call: "fine" if call.prompt.splitlines()[-1] in texts else "wrong"
    pack.profile(**PROFILE | server.profile())
    result = pack.json("seed")
    assert (result["originals"], result["planted"]) == (4, 16)
    assert result["faults"]["changed_number"] == {"planted": 0, "skipped": {"not applicable": 4}}
    receipt = pack.json("calibrate", "--suite", result["path"], "--all-items")
    recall = receipt["metrics"]["recall"]
    assert (recall["value"], recall["items"], recall["groups"]) == (1, 16, 4)
    assert receipt["metrics"]["false_alarm"]["value"] == 0
    assert {"unchanged", "changed_date", "swapped_evidence"} <= set(receipt["categories"])


def test_it_keeps_the_profiles_own_columns_labels_and_lists(pack):
    pack.write(
        "j.py", "def judge(f):\n    return 'fine' if f['evidence'][0] in f['claim'] else 'wrong'"
    )
    pack.write(
        "good.csv",
        "Key;Gold;Doc;Text;Sources;origin\n"
        'a;yes;d1;It has 12 doors;"[""12"", ""doors""]";Peru\n'
        'b;wrong;d1;It has 9 doors;"[""12""]";Peru\n',
    )
    columns = {"id": "key", "expected": "gold", "group": "doc", "claim": "text"}
    pack.profile(
        **PROFILE | {"prompt": None, "suite": "good.csv", "model": "python:j:judge"},
        columns=columns | {"evidence": "sources"},
        label_map={"yes": "fine"},
    )
    result, (original, planted) = seeded(pack)
    assert result.left_out == {"wrong": 1}
    assert (original["gold"], planted["gold"], planted["doc"]) == ("yes", "wrong", "d1")
    assert (planted["origin"], planted["seed_origin"]) == ("Peru", "a")
    assert re.fullmatch(r"12 → \d\d", planted["seed_change"])
    assert pack.json("calibrate", "--suite", result.path)["metrics"]["accuracy"]["value"] == 1


def test_the_seed_decides_everything_and_the_order_of_rows_nothing(pack, good):
    backwards = pack.suite(GOOD[::-1], "backwards.jsonl")
    first, again, other = (
        sorted(seeded(pack, path, seed=seed, per_item=3, overwrite=True)[1], key=lambda r: r["id"])
        for path, seed in ((good, 1), (backwards, 1), (good, 2))
    )
    assert first == again != other
    assert all(row["group"] == row["origin"] == row["id"].split("~")[0] for row in first)


def test_per_item_shares_the_places_among_the_faults(pack, good):
    result, _ = seeded(pack, good, per_item=1)
    assert sorted(count.planted for count in result.faults.values()) == [0, 0, 0, 1, 1, 1, 1]
    assert all(c.planted + sum(c.skipped.values()) == 4 for c in result.faults.values())


def test_neither_the_input_nor_an_edited_suite_is_replaced(pack, good):
    before, link = good.read_text(), pack.root / "link.jsonl"
    link.symlink_to(good)
    for out in (good, link):
        assert "never replaced" in pack.run("seed", good, "--out", out, "--overwrite").stderr
    assert good.read_text() == before
    assert [pack.run("seed", good).exit_code for _ in range(2)] == [0, 0]
    edited = pack.write("good-seeded.jsonl", "edited")
    assert "--overwrite" in pack.run("seed", good).stderr
    assert edited.read_text() == "edited"


def test_a_users_own_fault_gets_the_same_guards(pack, good):
    pack.write(
        "own.py",
        "def painted(item, rng):\n"
        "    return {'g0': item.claim.replace('designed', 'painted'), 'g1': item.claim.upper(),\n"
        "            'g2': item.evidence}.get(item.id)",
    )
    assert pack.json("seed", good, "--fault", "python:own:painted")["faults"] == {
        "painted": {
            "planted": 1,
            "skipped": {"no change": 1, "in the evidence": 1, "not applicable": 1},
        }
    }


def writer_and_checker(call):
    claim = re.search(r"Claim: (.*)", call.prompt)[1]
    if "Instruction:" not in call.prompt:
        return "unsupported" if "alone" in claim or "organ" in claim else "supported"
    if "garden" in claim:
        return Say('{"rewritten": "The', finish="length")
    return {"rewritten": claim.replace(" in ", " alone in " if "bridge" in claim else " during ")}


def test_a_models_rewrite_is_kept_only_if_it_then_sees_the_fault(pack, server, good):
    server.script = writer_and_checker
    model = server.profile()
    command = ["seed", good, "--fault", "added_detail", "--model", model["model"]]
    command += ["--base-url", model["base_url"]]
    assert pack.run(*command, "--max-calls", 5).exit_code == 3
    assert not (pack.root / "good-seeded.jsonl").exists()
    assert pack.json(*command)["faults"]["added_detail"] == {
        "planted": 1,
        "skipped": {"model doubts the original": 1, "truncated": 1, "still supported": 1},
    }
    planted = rows_of(pack.root / "good-seeded.jsonl")[1]
    assert (planted["change"], planted["planted_by"]) == ("∅ → alone", model["model"])
    assert pack.json(*command)["calls_made"] == 0
    assert len(server.calls) == 4 + 3 + 2


async def test_a_users_own_rewrite_and_the_warning_of_a_judge_that_wrote_its_exam(
    pack, server, good
):
    server.script = writer_and_checker
    pack.profile(**PROFILE | server.profile())
    fault = voirdire.Rewrite("sole_credit", "Give one person all the credit.")
    result = await voirdire.seed_async(pack=pack.root, faults=[fault], **server.profile())
    assert (result.faults["sole_credit"].planted, result.written_by_the_judge) == (1, True)
    assert any(fault.instruction in call.prompt for call in server.calls)


@pytest.mark.parametrize(
    ("extra", "arguments", "message"),
    [
        ({}, ["--claim", "text"], "with --claim"),
        ({}, ["--fault", "negaton"], "did you mean 'negation'"),
        ({}, ["--fault", "overstatement"], "name one with --model"),
        ({}, ["--fault", "python:missing:f"], "there is no module missing"),
        ({}, ["--fault", "changed_number"], "no fault could be planted"),
        ({}, ["--out", "suite.csv"], "must be a .jsonl file"),
        ({"label": "wrong"}, [], "--expected label"),
        ({"expected": "ok"}, [], "--good"),
        ({"evidence": []}, [], "line 1: evidence is empty"),
        ({"id": "same"}, [], "used twice"),
    ],
)
def test_mistakes_are_named(pack, extra, arguments, message):
    result = pack.run("seed", pack.suite([row | extra for row in GOOD]), *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_fault_that_the_judge_would_not_see_is_refused(pack, good):
    pack.profile(**PROFILE | {"model": "m", "prompt": "{{ evidence }} {{ summary }}"})
    assert "and not claim" in pack.run("seed").stderr
