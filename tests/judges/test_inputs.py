"""Profiles, prompts and suites are checked before any call is made."""

import csv
import json

import pytest

from tests.support.packs import labelled_items, oracle


@pytest.fixture
def ready(pack, server):
    server.script = oracle
    pack.profile(**server.profile())
    pack.suite(labelled_items(6))
    return pack


def refusal(pack, server):
    result = pack.run("calibrate", "--profile", "judge")
    assert (result.exit_code, server.calls) == (2, [])
    assert result.stderr.startswith("voirdire: ")
    return result.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"promt": "x"}, "unknown key profiles.judge.promt; did you mean 'prompt'?"),
        ({"bars": {"recal": 0.6}}, "did you mean 'recall'?"),
        ({"bars": {"recall": 65}}, "share from 0 to 1"),
        ({"bars": {"category_recall": 0.5}}, "would check nothing"),
        ({"flag": ["worse"]}, "'worse' is no label"),
        ({"flag": None}, "need `flag`"),
        ({"flag": ["good", "bad"]}, "nothing is wrong"),
        ({"label_map": {"Good": "bad"}}, "already means"),
        ({"prompt": None}, "`prompt` or `prompt_file` is missing"),
        ({"prompt": "{{ text"}, "the prompt, line 1"),
        ({"prompt": "Judge {text}"}, "write a field as {{ name }}"),
        ({"prompt": "{{ body }}"}, "as on every row. Its fields: id, text"),
        ({"bars": {"kappa": 70}}, "between -1 and 1"),
        ({"prompt": "{{ expected }}"}, "must never see"),
        ({"prompt": "{{ text.__class__ }}"}, "can't be filled in"),
        ({"prompt": None, "prompt_file": "../outside.txt"}, "outside the pack"),
        ({"columns": {"text": "expected"}}, "would show the judge"),
        ({"columns": {"group": "source"}}, "no column 'source'"),
        ({"suite": "absent.jsonl"}, "absent.jsonl"),
        ({"model": "opnai/x"}, "names no route"),
    ],
)
def test_a_bad_profile_is_named(ready, server, settings, message):
    ready.profile(**settings)
    assert message in refusal(ready, server)


def test_a_misspelt_key_has_its_file_and_line(ready, server):
    ready.write("voirdire.yaml", "profiles:\n  judge:\n    kind: lable\n")
    assert "voirdire.yaml: line 3: unknown kind 'lable'; did you mean" in refusal(ready, server)


def test_bad_rows_are_reported_together_with_their_lines(ready, server):
    rows = labelled_items(5)
    rows[1]["id"], rows[2]["expected"] = "i0", "fine"
    del rows[3]["expected"]
    ready.suite(rows)
    message = refusal(ready, server)
    assert "items.jsonl has 3 problems" in message
    assert "line 2: the id 'i0' is already used on line 1" in message
    assert "line 3: unknown label 'fine'" in message
    assert "line 4: expected is missing" in message


def test_a_missing_or_blank_field_has_its_line(ready, server):
    ready.suite([*labelled_items(2), {"id": "x", "expected": "bad"}])
    assert "items.jsonl: line 3: the prompt uses text, which is missing" in refusal(ready, server)
    ready.write("items.csv", "id,expected,text\na,good,fine\nb,bad,\n")
    ready.profile(suite="items.csv")
    assert "items.csv: line 3: text is empty" in refusal(ready, server)


def test_judged_text_arrives_unchanged_and_the_answer_never_does(ready, server):
    text = "{{ price }} {# {rubric} <b>&\n{% raw %} good"
    ready.suite([{"id": "a", "expected": "bad", "text": text}])
    ready.run("calibrate")
    assert server.calls[0].body["messages"][-1]["content"] == f"Judge this: {text}"

    ready.write("mine.py", "def judge(item):\n    return {'label': 'bad', 'reason': sorted(item)}")
    ready.suite([{"id": "a", "gold": "good", "expected": "good", "text": "x"}])
    ready.profile(model="python:mine:judge", base_url=None, columns={"expected": "gold"})
    assert ready.json("calibrate")["misses"][0]["reason"] == "['id', 'text']"


def test_a_list_is_the_same_item_in_every_format(ready, server):
    context = ["| a | b |\n|---|---|\n| 1, 2 | é |", "second; one"]
    row = {"id": "a", "expected": "bad", "context": context}
    ready.suite([row])
    ready.write("items.json", json.dumps([row]))
    with (ready.root / "items.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([row, ["a", "bad", json.dumps(context)]])
    ready.profile(prompt="{% for part in context %}<{{ part }}>{% endfor %} bad")
    suites = [
        ready.json("calibrate", "--suite", f"items.{end}") for end in ("jsonl", "json", "csv")
    ]
    assert len({result["suite"]["digest"] for result in suites}) == 1
    assert [call.body["messages"][-1]["content"] for call in server.calls] == [
        f"<{context[0]}><{context[1]}> bad"
    ]


def test_a_spreadsheet_as_people_save_it_reads_with_mapped_columns_and_labels(ready):
    ready.write(
        "sheet.csv",
        "\ufeffOur checks;;\r\n\r\nKey;Gold Label;Body\r\n"
        "1; FINE ;one is good\r\n2;Bad;two is bad\r\n",
    )
    columns = {"id": "key", "expected": "gold label", "text": "body"}
    ready.profile(suite="sheet.csv", columns=columns, label_map={"fine": "good"})
    result = ready.json("calibrate")
    assert (result["items"], result["metrics"]["accuracy"]["value"]) == (2, 1)


def test_yes_no_and_numbers_are_labels(ready, server):
    ready.write(
        "voirdire.yaml",
        f"profiles:\n  judge: {{kind: label, model: openai/x, base_url: '{server.url}/v1', "
        "prompt: '{{ text }}', labels: [yes, no, 1, true], flag: [no], suite: items.jsonl}\n",
    )
    answers = {"yes": "Yes", "no": "no", "1": 1, "true": True}
    ready.suite([{"id": text, "text": text, "expected": label} for text, label in answers.items()])
    assert ready.json("calibrate")["metrics"]["accuracy"]["value"] == 1


def test_groups_and_categories_are_not_lost_to_spelling(ready, server):
    spelt = [("A", "Date"), ("a", "date"), ("B", "date"), ("b ", "DATE")]
    rows = zip(labelled_items(4), spelt, strict=True)
    ready.suite([row | {"Group ID": group, "category": kind} for row, (group, kind) in rows])
    result = ready.json("calibrate")
    assert (result["metrics"]["accuracy"]["groups"], list(result["categories"])) == (2, ["date"])


def test_a_group_column_of_merged_cells_is_refused(ready, server):
    ready.write("items.csv", "id,group,expected,text\n1,a,good,x\n2,,bad,y\n3,b,good,z\n")
    ready.profile(suite="items.csv")
    assert "line 3: the group is empty" in refusal(ready, server)
