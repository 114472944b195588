"""A label changes its own cell in the user's file, and nothing else."""

import csv
import json
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voirdire
from tests.support.packs import TemporaryPack

# ⟦…⟧ is what labelling the item `b` as bad adds.
FILES = {
    "no key.jsonl": '{"id": "a", "text": "x", "expected": "good"}\n\n'
    '{"id": "b", "n": 1.10, "text": "caf\\u00e9"⟦, "expected": "bad"⟧}',
    "compact.jsonl": '\ufeff{"id":"a","text":"x"}\r\n'
    '{"id":"b","text":"\u2028"⟦,"expected":"bad"⟧}\r\n',
    "nested.jsonl": '{"id": "b", "meta": {"expected": ""}, "Expected": "⟦bad⟧", "text": "}"}\n',
    "indented.json": '{\n  "tags": ["x"],\n  "items": [\n    {"id": "a", "text": "x"},\n    {\n'
    '      "id": "b",\n      "text": "y"⟦,\n      "expected": "bad"⟧\n    }\n  ]\n}\n',
    "excel.csv": "\ufeffOur labels;;;\r\n\r\nID;Text;Expected ;score\r\n"
    'a;"two\r\n""lines"";";good;1,50'
    '\r\n;;;\r\nb;"x";⟦bad⟧;007\r\n',
    "declared.csv": "sep=|\nid|text|expected\na|x, y|good\nb|y|⟦bad⟧",
    "spaced.csv": 'id, text, expected\na, "x, y", good\nb, "y, z", ⟦bad⟧\n',
    "indexed.tsv": '\texpected\tid\ttext\r0\tgood\ta\t5" disk\r1\t⟦bad⟧\tb\ty\r',
    "own spelling.csv": "id,text,expected\na,x,BAD\nb,y,⟦BAD⟧\n",
    "mapped.jsonl": '{"id": "a", "text": "x", "expected": 1}\n'
    '{"id": "b", "text": "y"⟦, "expected": 1⟧}\n',
}


def labelling(pack, name, text, **settings):
    path = pack.root / name
    path.write_bytes(text.encode())
    pack.profile(model="openai/judge", suite=name, **settings)
    return path, voirdire.labelling(pack=pack.root)


@pytest.mark.parametrize("name", FILES)
def test_only_the_label_is_written_and_undo_restores_every_byte(pack, name):
    head, added, tail = FILES[name].replace("⟧", "⟦").split("⟦")
    path, labels = labelling(pack, name, head + tail, label_map={1: "bad"})
    assert "b" in labels.unlabelled()
    assert labels.label("b", "bad").label == "bad"
    assert path.read_bytes().decode() == head + added + tail
    labels.undo()
    assert path.read_bytes().decode() == head + tail


def test_a_sheet_with_no_labels_gains_the_column(pack):
    path, labels = labelling(pack, "new.csv", 'Title\r\nid;text\r\na;"x\ny"\r\n\r\nb;z')
    labels.label("b", "good")
    assert path.read_bytes() == b'Title\r\nid;text;expected\r\na;"x\ny";\r\n\r\nb;z;good'


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    texts=st.lists(st.text('",;\r\n\\ {}[]:aé', max_size=8), min_size=3, max_size=3),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    suffix=st.sampled_from([".csv", ".json"]),
)
def test_the_standard_readers_see_one_change(tmp_path_factory, texts, separator, quoting, suffix):
    rows = [{"id": f"i{n}", "text": t, "expected": "", "note": t} for n, t in enumerate(texts)]
    writer = csv.DictWriter(table := StringIO(), rows[0], delimiter=separator, quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    text = table.getvalue() if suffix == ".csv" else json.dumps(rows)
    label = 'bad, "very"; so'
    pack = TemporaryPack(tmp_path_factory.mktemp("pack"))
    path, labels = labelling(pack, f"items{suffix}", text, labels=["good", label], flag=[label])
    labels.label("i1", label)
    rows[1]["expected"] = label
    with path.open(newline="", encoding="utf-8") as file:
        read = [*csv.DictReader(file, delimiter=separator)] if suffix == ".csv" else json.load(file)
    assert read == rows


def test_a_range_leaves_other_dimensions_alone(pack):
    row = '{"id": "a", "text": "x", "expected": {"Tone": %s, "depth": [1, 2]}}\n'
    profile = {"kind": "score", "prompt": "{{ text }}", "other_dimensions": ["depth"]}
    path, labels = labelling(pack, "s.jsonl", row % "null", dimensions=["tone"], **profile)
    assert labels.unlabelled() == ["a"]
    with pytest.raises(voirdire.InputError, match="off the scale"):
        labels.label("a", "7-11")
    assert labels.label("a", {"tone": "7-8.5"}).label == "7-8.5"
    assert path.read_text() == row % "[7, 8.5]"


def test_an_edit_made_meanwhile_is_kept(pack):
    path, labels = labelling(pack, "items.csv", "id,text,expected\na,x,\nb,y,\n")
    stamps = {item: labels.question(item).stamp for item in "ab"}
    path.write_text("id,text,expected\nnew,z,bad\na,x,\nb,reworded,\n")
    labels.label("a", "good", stamp=stamps["a"])
    with pytest.raises(voirdire.InputError, match="b has changed"):
        labels.label("b", "good", stamp=stamps["b"])
    assert path.read_text() == "id,text,expected\nnew,z,bad\na,x,good\nb,reworded,\n"
    path.write_text(by_hand := path.read_text().replace("good", "bad"))
    with pytest.raises(voirdire.InputError, match="has since changed"):
        labels.undo()
    assert path.read_text() == by_hand


def test_a_private_file_stays_private_and_a_link_stays_a_link(pack):
    real = pack.write("data/real.csv", "")
    real.chmod(0o600)
    (pack.root / "items.csv").symlink_to(real)
    path, labels = labelling(pack, "items.csv", "id,text,expected\na,x,\n")
    labels.label("a", "good")
    assert path.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert real.read_text().endswith("a,x,good\n")


@pytest.mark.parametrize(
    ("name", "text", "label", "cause"),
    [
        ("items.csv", "id,text,expected\na,x,\n", "great", "unknown label"),
        ("items.csv", "id,text,expected\na,x,\n", "=1+1", "as a formula"),
        ("items.csv", "id,text,expected\na,x,\n", None, "no label to keep"),
        ("items.csv", "id,text,expected\na,x,\na,y,\n", "good", "used twice"),
        ("items.csv", "id,text\na,x\nid,text\nb,y\n", "good", "left as it was"),
        ("items.xlsx", "", "good", "save it as CSV"),
        ("../items.csv", "id,text,expected\na,x,\n", "good", "outside the pack"),
    ],
)
def test_what_is_refused_changes_nothing(tmp_path, name, text, label, cause):
    (tmp_path / "pack").mkdir()
    pack = TemporaryPack(tmp_path / "pack")
    with pytest.raises(voirdire.InputError, match=cause):
        labelling(pack, name, text, labels=["good", "bad", "=1+1"])[1].label("a", label)
    assert (pack.root / name).read_text() == text
    assert not (pack.root / "calibration/labels.jsonl").exists()
