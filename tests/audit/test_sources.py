import json
from pathlib import Path

import pandas as pd
import pytest

import voirdire
from tests.support.audits import audit_json, run_audit, values, write_csv
from voirdire import InputError

LOGS = Path(__file__).parent / "logs"
COLUMNS = {"kind": "label", "expected": "human", "judged": "judge"}
ROWS = [
    {"id": 1, "model": "a", "day": "2026-03-01", "human": "good", "judge": "good"},
    {"id": 2, "model": "a", "day": "2026-03-02", "human": "bad", "judge": "good"},
    {"id": 3, "model": "B", "day": "2026-03-03", "human": "bad", "judge": None},
    {"id": 4, "model": "b", "day": "2026-03-04", "human": "bad", "judge": "bad"},
    {"id": 5, "model": "c", "day": "2026-03-05", "human": None, "judge": "bad"},
]
VERDICTS = [{key: row[key] for key in ("id", "model", "judge")} for row in ROWS]
ANSWERS = [
    {"id": f"{row['id']}.0", "day": row["day"], "human": row["human"]} for row in ROWS[3::-1]
]


def saved(path):
    frame = pd.DataFrame(ROWS)
    if path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    elif "json" in path.suffix:
        frame.to_json(path, orient="records", lines=path.suffix == ".jsonl")
    else:
        frame.to_csv(path, sep="\t" if path.suffix == ".tsv" else ";")
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "xlsx"])
def test_every_format_gives_the_same_result(tmp_path, suffix):
    result = voirdire.audit(saved(tmp_path / f"rows.{suffix}"), **COLUMNS)
    assert (result.items, result.unlabelled, result.failures) == (4, 1, {"empty": 1})
    assert result.metrics == voirdire.audit(ROWS, **COLUMNS).metrics


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS).convert_dtypes().set_index("id"),
        pd.DataFrame(ROWS).astype({"judge": "category"}).rename(columns=str.upper),
    ],
)
async def test_a_dataframe_is_a_source(frame):
    result = await voirdire.audit_async(frame, id="id", **COLUMNS)
    assert (values(result)["accuracy"], result.failures) == (0.5, {"empty": 1})


def test_dots_reach_into_nested_objects():
    rows = [{"gold": {"v1.0": row["human"]}, "out": {"label": row["judge"]}} for row in ROWS]
    result = voirdire.audit(rows, kind="label", expected="gold.v1.0", judged="out.label")
    assert values(result)["accuracy"] == 0.5
    with pytest.raises(InputError, match=r"did you mean 'out\.label'"):
        voirdire.audit(rows, kind="label", expected="gold.v1.0", judged="out.labl")


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("model=b", 2),
        (["model = a", "model=b"], 4),
        (["model!=a", "id<=3"], 1),
        ("id=2.0", 1),
        ("day>=2026-03-02", 3),
        ("judge!=", 3),
    ],
)
@pytest.mark.parametrize("joined", [False, True])
def test_where_keeps_rows(where, items, joined):
    source, answers = (VERDICTS, ANSWERS) if joined else (ROWS, None)
    assert voirdire.audit(source, expected_from=answers, where=where, **COLUMNS).items == items


def test_each_slice_is_the_audit_of_its_rows():
    slices = voirdire.audit(ROWS, by="model", **COLUMNS).slices
    assert [(part.by["model"], part.items) for part in slices] == [("a", 2), ("B", 2), ("c", 0)]
    assert slices[0].metrics == voirdire.audit(ROWS, where="model=a", **COLUMNS).metrics


def test_a_second_file_is_joined_by_id(tmp_path):
    answers = write_csv(tmp_path / "answers.csv", ANSWERS)
    options = f"--kind label --expected human --judged judge --expected-from {answers} --by day"
    result = audit_json(write_csv(tmp_path / "verdicts.csv", VERDICTS), options)
    assert values(result) == values(voirdire.audit(ROWS, **COLUMNS))
    assert [values(part).get("accuracy") for part in result["slices"]] == [1, 0, 0, 1, None]


def test_an_answer_with_no_verdict_is_never_dropped_unasked():
    def audit(**options):
        return voirdire.audit(VERDICTS[1:], expected_from=ANSWERS, **COLUMNS, **options)

    with pytest.raises(InputError, match=r"row 3 .* \(1 in all\).*--unjudged fail"):
        audit()
    failed, skipped = audit(unjudged="fail", by="day"), audit(unjudged="skip")
    assert (failed.items, failed.failures, len(failed.slices)) == (4, {"empty": 2}, 5)
    assert (skipped.items, skipped.failures) == (3, {"empty": 1})


def test_a_slice_column_in_both_files_is_part_of_the_match():
    labels = {"tone": "good", "facts": "bad"}
    answers = [{"id": 1, "on": on, "human": label} for on, label in labels.items()]
    verdicts = [{"id": 1, "on": on, "judge": label} for on, label in labels.items()]
    result = voirdire.audit(verdicts, expected_from=answers, by="on", **COLUMNS)
    assert (values(result)["accuracy"], result.ceiling) == (1, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--expected humn --judged judge", "has no column 'humn'; did you mean 'human'?"),
        ("--expected x --judged y --id z", "has no column"),
        ("--expected human --judged human", "can't be both"),
        ("--expected human --judged judge --where model!=z", "no row of"),
        ("--expected human --judged judge --where model", "write COLUMN=VALUE"),
        ("--expected human --judged judge --where model>3", "'a' is not a number"),
        ("--expected human --judged judge --where model=c", "no row has a known answer"),
        ("--expected human --judged judge --labels good,fine", "line 3: human: 'bad'"),
        ("--expected human --judged judge --group source", "has no column 'source'"),
        ("--expected human --judged judge --map good", "write FROM=TO"),
        ("--expected human --judged judge --judged model", "give it once"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(tmp_path, options, message):
    result = run_audit(saved(tmp_path / "rows.csv"), f"--kind label {options}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(("name", "runs"), [("inspect.json", 1), ("inspect.eval", 2)])
def test_an_inspect_log_gives_an_item_a_sample_and_a_run_an_epoch(name, runs):
    options = "--kind label --expected metadata.known --judged model_graded_qa --flag I"
    result = audit_json(LOGS / name, options)
    assert (result["items"], result["runs"], result["failures"]) == (6, runs, {"empty": 2 * runs})
    assert result["confusion"] == {
        "C": {"C": 2 * runs, "I": 0, "(failure)": runs},
        "I": {"C": runs, "I": runs, "(failure)": runs},
    }


def test_an_inspect_grade_that_stands_in_for_no_grade_is_a_failure(tmp_path):
    log = tmp_path / "log.json"
    log.write_text((LOGS / "inspect.json").read_text().replace('"value": NaN', '"value": "I"'))
    result = voirdire.audit(log, kind="label", expected="metadata.known", judged="model_graded_qa")
    assert result.failures == {"empty": 2}


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl"])
@pytest.mark.parametrize("column", ["pass", "politeness.pass"])
def test_promptfoos_grader_errors_are_failures_and_not_catches(name, column):
    options = f"--kind label --expected vars.known --judged {column} --flag fail"
    result = audit_json(LOGS / name, options)
    assert (result["items"], result["failures"]) == (7, {"empty": 3})
    assert result["confusion"]["fail"] == {"fail": 1, "pass": 1, "(failure)": 3}


def test_a_rating_made_in_promptfoos_viewer_is_not_taken_for_the_judges(tmp_path):
    results = json.loads((LOGS / "promptfoo.json").read_text())
    for result in results["results"]["results"][:2]:
        rating = {"pass": not result["success"], "score": 0, "assertion": {"type": "human"}}
        result["gradingResult"]["componentResults"].append(rating)
        result["success"] = rating["pass"]
    (tmp_path / "rated.json").write_text(json.dumps(results))
    audit = voirdire.audit(
        tmp_path / "rated.json", kind="label", expected="human.pass", judged="pass"
    )
    assert (audit.items, values(audit)["accuracy"]) == (2, 0)


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json", "promptfoo.json"])
def test_a_log_cut_short_is_named(tmp_path, name):
    (tmp_path / name).write_bytes((LOGS / name).read_bytes()[:9000])
    with pytest.raises(InputError, match="is not a whole"):
        voirdire.audit(tmp_path / name, **COLUMNS)
