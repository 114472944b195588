"""A finished exam's receipt is reused only when working through it again would repeat it."""

import json
import os
import shutil

import pytest

import voirdire
from tests.support.packs import labelled_items, oracle
from tests.support.server import Fail
from voirdire import version
from voirdire.admission import finished
from voirdire.api import calibrate as api
from voirdire.errors import InputError

ITEMS = 40
FUNCTION = "def judge(item):\n    return item['text'].split()[-1]\n"


@pytest.fixture
def calibrate(pack, server, monkeypatch):
    """Calibrates, and says whether the suite was worked through."""
    monkeypatch.setattr(finished, "FEWEST_ITEMS", ITEMS)
    exams, set_exam = [], api.set_exam

    def counted(*arguments, **design):
        exams.append(set_exam(*arguments, **design))
        return exams[-1]

    def run(name="judge", **arguments):
        exams.clear()
        result = voirdire.calibrate(name, pack=pack.root, **{"all_items": True} | arguments)
        return result, bool(exams)

    monkeypatch.setattr(api, "set_exam", counted)
    server.script = oracle
    pack.profile(**server.profile("ollama"))
    pack.suite(labelled_items(ITEMS))
    return run


def ledger(pack):
    [path] = pack.root.glob(".voirdire/ledger-*.jsonl")
    return path


def replace_in(path, old, new):
    """An edit that keeps the file's size and its time."""
    before, text = path.stat(), path.read_text(encoding="utf-8")
    assert old in text and len(old) == len(new)
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("first", [{}, {"fresh": True}])
def test_an_unchanged_run_gives_what_working_through_it_would(pack, calibrate, first):
    original, _ = calibrate(**first)
    again, worked = calibrate()
    assert (worked, again.calls_made, again.path) == (False, 0, original.path)
    assert again.receipt.to_json() == original.receipt.to_json() == again.path.read_text("utf-8")
    (pack.root / ".voirdire" / "finished-judge.json").unlink()
    slow, worked = calibrate()
    assert worked
    dated_alike = slow.receipt.model_copy(update={"created_at": again.receipt.created_at})
    assert dated_alike.to_json() == again.receipt.to_json()


def test_its_warnings_are_said_again(pack, calibrate, capsys):
    pack.profile(bars={"recall": 0.65})
    for worked in (True, False):
        assert calibrate()[1] == worked
        assert "No bar limits false alarms" in capsys.readouterr().err


CHANGES = {
    "a label": lambda pack, _: replace_in(pack.root / "items.jsonl", '"good"', ' "bad"'),
    "a text": lambda pack, _: replace_in(pack.root / "items.jsonl", "item 0", "item X"),
    "a bar": lambda pack, _: pack.profile(bars={"recall": 0.5}),
    "the prompt": lambda pack, _: pack.profile(prompt="Rate: {{ text }}"),
    "an option": lambda pack, _: pack.profile(options={"temperature": 0.5}),
    "the served weights": lambda _, server: server.models.update({"judge:latest": "d2"}),
    "a reply": lambda pack, _: replace_in(ledger(pack), '\\"good\\"', ' \\"bad\\"'),
    "no ledger": lambda pack, _: ledger(pack).unlink(),
    "the receipt": lambda pack, _: replace_in(pack.receipt_path(), '"items": 40', '"items": 41'),
    "no report": lambda pack, _: pack.receipt_path().with_suffix(".html").unlink(),
    "no summary": lambda pack, _: pack.receipt_path().with_suffix(".md").unlink(),
    "no history": lambda pack, _: (pack.root / "calibration/attempts.jsonl").unlink(),
    "no ignore file": lambda pack, _: (pack.root / "calibration/.gitignore").unlink(),
    "the label journal": lambda pack, _: pack.write("calibration/labels.jsonl", "\n"),
    "the version journal": lambda pack, _: pack.write(".voirdire/versions.jsonl", "\n"),
    "a damaged mark": lambda pack, _: pack.write(".voirdire/finished-judge.json", "{"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_any_change_has_it_worked_through_once_more(pack, server, calibrate, change):
    calibrate()
    change(pack, server)
    assert [calibrate()[1], calibrate()[1]] == [True, False]


@pytest.mark.parametrize(
    "asked", [{"fresh": True}, {"all_items": False}, {"mode": "comparison-only"}, {"runs": 2}]
)
def test_another_question_is_worked_through(calibrate, asked):
    calibrate()
    assert calibrate(**asked)[1]


def test_an_edited_prompt_file_or_function_is_noticed(pack, calibrate):
    prompt, code = pack.write("prompt.txt", "Judge {{ text }}"), pack.write("own.py", FUNCTION)
    pack.profile(prompt=None, prompt_file="prompt.txt")
    pack.profile("own", model="python:own:judge")
    assert [calibrate(name)[1] for name in ("judge", "own", "own")] == [True, True, False]
    calibrate()
    replace_in(prompt, "Judge", "Grade")
    replace_in(code, "[-1]", "[-2]")
    assert calibrate()[0].calls_made == calibrate("own")[0].calls_made == ITEMS


def test_another_address_in_the_environment_is_noticed(pack, server, calibrate, monkeypatch):
    pack.profile(base_url=None)
    for host in ("127.0.0.1", "localhost"):
        monkeypatch.setenv("OLLAMA_HOST", server.url.replace("127.0.0.1", host))
        assert calibrate()[0].calls_made == ITEMS


def test_an_upgrade_is_noticed_before_and_after_a_restart(calibrate, monkeypatch, tmp_path_factory):
    monkeypatch.setattr(finished, "_PACKAGE", package := tmp_path_factory.mktemp("package"))
    for text in ("old", "new"):
        (package / "rates.py").write_text(text)
        changed = (package / "rates.py").stat().st_ctime_ns
        monkeypatch.setattr(version, "IMPORTED_AT", changed - 1)
        assert calibrate()[1]
        monkeypatch.setattr(version, "IMPORTED_AT", changed + 1)
        assert [calibrate()[1], calibrate()[1]] == [True, False]


def test_a_moved_pack_names_its_outside_suite_anew(pack, calibrate):
    suite = pack.root / "items.jsonl"
    pack.root /= "one"
    pack.profile(suite=str(suite))
    assert calibrate()[0].receipt.suite.source == "../items.jsonl"
    pack.root = shutil.copytree(pack.root, suite.parent / "two" / "deep")
    assert calibrate()[0].receipt.suite.source == "../../items.jsonl"


def test_a_history_that_lost_this_attempt_gets_it_back(pack, calibrate):
    calibrate()
    (pack.root / "calibration" / "attempts.jsonl").unlink()
    calibrate(options={"temperature": 1}, max_calls=5)
    assert calibrate()[0].receipt.attempts.profile == 2


def test_a_function_that_no_longer_imports_is_still_an_error(pack, calibrate, monkeypatch):
    pack.write("own.py", f"import os\nos.environ['NEEDED']\n{FUNCTION}")
    pack.profile(model="python:own:judge", base_url=None)
    monkeypatch.setenv("NEEDED", "1")
    calibrate()
    monkeypatch.delenv("NEEDED")
    with pytest.raises(InputError, match="importing own raised KeyError"):
        calibrate()


def test_a_lost_call_is_mended_by_its_twins_later_reply(pack, server, calibrate):
    rows = [row for at, row in enumerate(labelled_items(400)) if at % 8 in (0, 1, 2, 4, 6)]
    pack.suite(rows)
    pack.profile(attempts=1)
    good = [case.id for case in calibrate()[0].receipt.cases if case.expected == "good"]
    # Items to flag are rarer, so the twin is asked a round before the eleventh good item is.
    [text] = [row["text"] for row in rows if row["id"] == good[10]]
    pack.suite([*rows, {"id": "twin", "expected": "bad", "text": text}])
    server.script = lambda call: (
        Fail(503) if call.prompt.endswith(text) and call.repeat == 1 else oracle(call)
    )
    assert calibrate(all_items=False, fresh=True)[0].failures == {"transport": 1}
    result, _ = calibrate(all_items=False)
    assert (result.failures, result.calls_made) == ({}, 0)


def test_another_profiles_attempt_is_counted(pack, server, calibrate):
    pack.profile("rival", **server.profile())
    calibrate()
    calibrate("rival")
    assert calibrate()[0].receipt.attempts.suite == 2


def test_a_lost_call_is_asked_again(pack, server, calibrate):
    pack.profile(attempts=1)
    server.script = lambda call: Fail(503) if "item 3 " in call.prompt else oracle(call)
    assert calibrate()[0].failures == {"transport": 1}
    server.script = oracle
    result, _ = calibrate()
    assert (result.calls_made, result.failures) == (1, {})


def test_a_function_that_only_raised_is_asked_again(pack, calibrate, monkeypatch):
    pack.write("own.py", "import os\ndef judge(item):\n    return os.environ['VERDICT']\n")
    pack.profile(model="python:own:judge", base_url=None)
    assert calibrate()[0].failures == {"exception": ITEMS}
    monkeypatch.setenv("VERDICT", "good")
    assert calibrate()[0].failures == {}


def test_a_run_cut_short_goes_on(calibrate):
    calibrate(max_calls=10)
    assert calibrate()[0].calls_made == ITEMS - 10


@pytest.mark.parametrize("edited", ["suite", "ledger"])
def test_an_edit_made_during_the_run_is_noticed(pack, calibrate, monkeypatch, edited):
    write_page = api.write_page

    def edit_then_write(*arguments, **options):
        if edited == "suite":
            pack.suite(labelled_items(ITEMS + 1))
        else:
            with ledger(pack).open("a") as file:  # as another command's `--fresh` does
                print(json.dumps({"format_version": 1, "start": "x", "fresh": True}), file=file)
        return write_page(*arguments, **options)

    monkeypatch.setattr(api, "write_page", edit_then_write)
    calibrate(fresh=True)
    assert calibrate()[0].calls_made == {"suite": 1, "ledger": ITEMS}[edited]


def test_a_missing_suite_is_still_an_error(pack, calibrate):
    calibrate()
    shutil.move(pack.root / "items.jsonl", pack.root / "moved.jsonl")
    with pytest.raises(InputError, match="can't read"):
        calibrate()
