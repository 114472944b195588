"""Row files give the clean file's rows however they were saved, or an error with the line."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voirdire.errors import InputError
from voirdire.files import rows, tables
from voirdire.files.tables import Row, read_rows

WANTED = ("claim_id", "claim", "expected", "group")
CLEAN = [
    {"claim_id": "1", "claim": "Rain fell", "expected": "yes"},
    {"claim_id": "2", "claim": "Café shut", "expected": "no"},
]
CSV = "claim_id,claim,expected\n1,Rain fell,yes\n2,Café shut,no\n"
JSONL = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in CLEAN)


def read(folder, name, content, wanted=WANTED):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_rows(path, wanted))


def values(*args):
    return [row.values for row in read(*args)]


SAVED = {
    "clean.csv": CSV,
    "upper.CSV": CSV,
    "tabs.tsv": CSV.replace(",", "\t"),
    "tabs.csv": CSV.replace(",", "\t"),
    "semicolons.csv": CSV.replace(",", ";"),
    "pipes.csv": CSV.replace(",", "|"),
    "spaced.csv": CSV.replace(",", ", ").replace("Rain fell", '"Rain fell"'),
    "declared.csv": "sep=^\n" + CSV.replace(",", "^"),
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "empty-rows.csv": "\n,,\n" + CSV.replace("\n", "\n\n , ,\n"),
    "title.csv": "Claims\n\n" + CSV,
    "padded-title.csv": "Claims,,\n,,\n" + CSV,
    "comma-title.csv": "Claims, March\n" + CSV.replace(",", ";"),
    "trailing-columns.csv": CSV.replace("\n", ",,\n"),
    "trailing-separator.csv": CSV.replace("yes", "yes,").replace("no", "no,"),
    "index.csv": "," + CSV.replace("\n1", "\n0,1").replace("\n2", "\n1,2"),
    "joined.csv": CSV.replace("\n2", "\n\ufeffclaim_id,claim,expected\n2"),
    "clean.jsonl": JSONL,
    "windows.NDJSON": "\ufeff" + JSONL.replace("\n", "\r\n \r\n"),
    "list.json": json.dumps(CLEAN, indent=2),
    "wrapped.json": json.dumps({"tags": ["a"], "items": CLEAN, "errors": []}),
}


@pytest.mark.parametrize("wanted", [WANTED, ()], ids=["named", "unnamed"])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_rows(tmp_path, name, wanted):
    assert values(tmp_path, name, SAVED[name], wanted) == CLEAN


@pytest.mark.parametrize("spelling", ["Claim ID", " claim-id ", "CLAIM_ID", "claimId"])
@pytest.mark.parametrize("name", ["clean.csv", "clean.jsonl", "list.json"])
def test_a_near_name_comes_back_as_wanted(tmp_path, name, spelling):
    assert values(tmp_path, name, SAVED[name].replace("claim_id", spelling)) == CLEAN


def test_an_exact_name_wins(tmp_path):
    found = values(tmp_path, "a.csv", "Claim,claim,CLAIM\n1,2,3\n")
    assert found == [{"Claim": "1", "claim": "2", "CLAIM": "3"}]


@pytest.mark.parametrize("title", ["Expected", "Exported,2024-03-01,by Ann", "Group,all"])
def test_wanted_names_find_the_header_under_a_title_that_looks_like_one(tmp_path, title):
    assert values(tmp_path, "a.csv", f"{title}\n{CSV}") == CLEAN


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("a,b\n1,2\nclaim,3\n4,5\n", 3),
        ("claim,b\n1,2\nclaim,group\n4,5\n", 3),
        ("A,B\nA,A\nA,B\nB,B\n", 3),
        ("claim\nclaim\nrain\n", 2),
        ("grade,score\naverage,3\ngood,5\naverage,2\n", 3),
        ("word,expected\ncat,yes\ntotal,no\n", 2),
    ],
)
def test_data_that_looks_like_a_header_or_a_total_is_kept(tmp_path, text, count):
    assert len(read(tmp_path, "a.csv", text)) == count


def test_decimal_commas_do_not_choose_the_separator(tmp_path):
    found = values(tmp_path, "a.csv", "a;b\n1,5;2,5\n3,5;4,5\n", ())
    assert found == [{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4,5"}]


def test_where_is_the_line_an_editor_shows(tmp_path):
    text = 'sep=,\nTitle\n\nclaim,expected\n"two\r\nlines",yes\n\nnext\u2028one,no\nlast,no'
    assert [row.where for row in read(tmp_path, "a.csv", text)] == ["line 5", "line 8", "line 9"]
    assert read(tmp_path, "a.jsonl", '\n{"a": "x\u2028y"}') == [Row("line 2", {"a": "x\u2028y"})]
    assert [row.where for row in read(tmp_path, "a.json", "[{},\n\n{}]")] == ["item 1", "item 2"]


@pytest.mark.parametrize("content", ["", "\ufeff\n \n"])
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_an_empty_file_has_no_rows(tmp_path, name, content):
    assert read(tmp_path, name, content) == []


def test_one_column_of_text_with_commas_loses_no_row(tmp_path):
    found = values(tmp_path, "a.csv", "claim\nsun\nrain, then sun\nfog, then rain\n")
    assert [row["claim"] for row in found] == ["sun", "rain, then sun", "fog, then rain"]


def test_a_long_cell_is_whole(tmp_path):
    cell = "word, word\n" * 50_000
    found = values(tmp_path, "a.csv", f'claim,expected\n"{cell}",yes\n')
    assert found == [{"claim": cell, "expected": "yes"}]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_rows_arrive_before_the_file_is_read_through(tmp_path, name):
    path = tmp_path / name
    line = json.dumps({"a": "x" * 1000}) if name == "a.jsonl" else "x" * 1000
    path.write_bytes(f"{line}\n".encode() * 1000 + b"\xff")
    stream = read_rows(path)
    assert next(stream).values
    with pytest.raises(InputError, match="line 1001: not UTF-8"):
        list(stream)


BROKEN = [
    ("a.csv", CSV + "3,short\n", "line 4: the row has 2 cell.* line 1 has 3"),
    ("a.csv", CSV + "3,one, two,no\n", "line 4: the row has 4 cell.* in quotes"),
    ("a.csv", CSV + "3,one, two,\n", "line 4: the row has 4 cell"),
    ("a.csv", "claim,expected,\na,b,c\n", "line 2: the row has 3 cell"),
    ("a.csv", CSV + '3,"open,no\n4,x,no\n', "line 4: a quote is never closed"),
    ("a.csv", CSV + '3,"open,no\n4,"x",no\n', "line 4: a quote is never closed"),
    ("a.csv", "Title\nclaim,x,claim \n1,2,3\n4,5,6\n", "line 2: .*claim"),
    ("a.csv", "Claim,CLAIM\n1,2\n", "line 1: 'Claim' and 'CLAIM' could both be 'claim'"),
    ("a.csv", "id,expected\na,1\nb,2\nTotal,3\n,\n", "line 4: the last row looks like a total"),
    ("a.csv", "\n" * 300_000 + CSV, "no header in the first"),
    ("a.csv", CSV.encode("cp1252"), "line 3: not UTF-8 text; save the file as UTF-8"),
    ("a.csv", CSV.encode("utf-16"), "line 1: not UTF-8"),
    ("a.csv", "a,b\n1,2\n".encode("utf-16-le"), "line 1: not UTF-8"),
    ("a.jsonl", JSONL + '{"a": 1\n', "line 3: not valid JSON"),
    ("a.jsonl", JSONL + "[1]\n", "line 3: the row is not a JSON object"),
    ("a.jsonl", '{"a": 1, "b": 2, "a": 3}', "line 1: the key 'a' appears twice"),
    ("a.jsonl", '{"Claim": 1, "CLAIM": 2}', "line 1: .* could both be 'claim'"),
    ("a.jsonl", '{"a":' + "[" * 64 + "]" * 64 + "}", "line 1: nested past the limit"),
    ("a.json", "[" * 100_000, "nested past the limit"),
    ("a.json", '[\n{"a": 1},\n{"a" 2}]', "line 3: not valid JSON"),
    ("a.json", JSONL, "line 2: .* a .jsonl file holds"),
    ("a.json", "[{}, 7]", "item 2: the row is not a JSON object"),
    ("a.json", '{"dev": [{}], "test": [{}]}', "the rows could be under .*dev.*test"),
    ("a.json", '{"a": 1}', "found no list of objects"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_problem_names_its_file_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}: {message}"):
        read(tmp_path, name, content)


def test_a_missing_file_or_unknown_format_is_named(tmp_path):
    with pytest.raises(InputError, match=r"can't read .*gone\.csv"):
        list(read_rows(tmp_path / "gone.csv"))
    with pytest.raises(InputError, match=r"a\.doc; save it as one of \.jsonl"):
        read(tmp_path, "a.doc", CSV)


def test_a_name_that_fits_two_wanted_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match="'SCORE' could be 'score' or 'Score'"):
        read(tmp_path, "a.csv", "SCORE\n1\n", ["score", "Score"])


def test_sizes_past_the_limits_are_refused(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(rows.MAX_JSON_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 268,435,456"):
        list(read_rows(tmp_path / "big.json"))
    with pytest.raises(InputError, match="line 2: past the limit of 16,777,216 characters"):
        read(tmp_path, "a.jsonl", "{}\n" + "x" * (rows.MAX_ROW_CHARACTERS + 1))


def test_the_row_limit_refuses_and_never_truncates(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    assert len(read(tmp_path, "a.csv", CSV)) == 2
    with pytest.raises(InputError, match="line 4: past the limit of 2 rows"):
        read(tmp_path, "a.csv", CSV + "3,x,no\n")


CELL = st.text('ab ,;|\t"\r\n\u2028é', max_size=8)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_that_csv_writes_come_back_unchanged(tmp_path_factory, pairs, separator):
    table = [[str(number), *pair] for number, pair in enumerate(pairs)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([WANTED[:3], *table])
    found = values(tmp_path_factory.getbasetemp(), "round-trip.csv", text.getvalue())
    assert [list(row.values()) for row in found] == table
