"""`python:module:function` judges."""

import asyncio
import sys

import pytest

from tests.support.calls import ask, ask_one
from voirdire.errors import InputError
from voirdire.models.protocol import Cause, Request
from voirdire.models.routes import build_model
from voirdire.models.settings import ModelSettings

PROFILE = {"model": "python:judges:judge", "attempts": 1}
ITEM = Request(fields={"claim": "c", "evidence": ["a"]})
KINDS = pytest.mark.parametrize("kind", ["def", "async def"])


def write(pack, files):
    for name, source in ({"judges.py": files} if isinstance(files, str) else files).items():
        (pack / name).parent.mkdir(parents=True, exist_ok=True)
        (pack / name).write_text(source)
    return pack


def digest(pack, model="python:judges:judge"):
    return build_model(ModelSettings(model=model), pack).stored_digest()


@KINDS
@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("item['claim']", "c"),
        ("{'label': 'é'}", '{"label": "é"}'),
        ("7.5", "7.5"),
        ("False", "false"),
        ("Verdict(score=4)", '{"score": 4}'),
        ("enum.Enum('Label', {'A': 'yes'}).A", "yes"),
        ("{'score': numpy.float32(0.5)}", '{"score": 0.5}'),
        ("float('nan')", "NaN"),
        ("'half an emoji \\ud83d'", "half an emoji \ud83d"),
    ],
)
async def test_what_a_judge_may_return(tmp_path, kind, value, text):
    write(
        tmp_path,
        "from __future__ import annotations\nimport enum, numpy, pydantic\n"
        "class Verdict(pydantic.BaseModel): score: int\n"
        f"{kind} judge(item): return {value}",
    )
    reply = await ask_one(tmp_path, PROFILE, ITEM)
    assert (reply.text, reply.failure) == (text, None)


@KINDS
@pytest.mark.parametrize(
    ("statement", "cause", "text"),
    [
        ("return None", Cause.UNREADABLE, "returned NoneType"),
        ("return object()", Cause.UNREADABLE, "returned object"),
        ("item['expected']", Cause.EXCEPTION, "KeyError: 'expected'"),
        ("raise SystemExit(3)", Cause.EXCEPTION, "SystemExit: 3"),
        ("next(iter([]))", Cause.EXCEPTION, "StopIteration"),
        ("raise asyncio.CancelledError", Cause.EXCEPTION, "CancelledError"),
        ("raise TimeoutError('slow')", Cause.TIMEOUT, "slow"),
        ("raise ConnectionResetError('gone')", Cause.TRANSPORT, "gone"),
        ("raise ValueError(os.environ['MY_API_KEY'])", Cause.EXCEPTION, "ValueError: [hidden]"),
    ],
)
async def test_a_judge_that_fails_gives_no_verdict(
    tmp_path, monkeypatch, kind, statement, cause, text
):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789")
    write(tmp_path, f"import asyncio, os\n{kind} judge(item): {statement}")
    reply = await ask_one(tmp_path, PROFILE, ITEM, timeout=20)
    assert reply.failure is cause
    assert text in reply.text


async def test_a_judge_has_its_own_copy_of_the_fields_and_options(tmp_path):
    write(
        tmp_path,
        "def judge(item, *, seen):\n"
        "    seen += item['evidence']; item['evidence'].append('b'); return seen",
    )
    requests = [Request(fields=ITEM.fields, run=run) for run in (1, 2)]
    replies = await ask(tmp_path, PROFILE, requests, options={"seen": ["z"]}, concurrency=1)
    assert [reply.text for reply in replies] == ['["z", "a"]'] * 2
    assert ITEM.fields["evidence"] == ["a"]


async def test_a_sync_judge_runs_on_as_many_threads_as_the_concurrency(tmp_path):
    write(
        tmp_path,
        "import threading\ntogether = threading.Barrier(40)\n"
        "def judge(item): together.wait(20); return threading.get_ident()",
    )
    requests = [Request(fields={"n": n}) for n in range(120)]
    replies = await ask(tmp_path, PROFILE, requests, concurrency=40)
    assert not any(reply.failure for reply in replies)
    assert len({reply.text for reply in replies}) == 40


async def test_an_async_judge_is_held_to_the_deadline(tmp_path):
    write(tmp_path, "import asyncio\nasync def judge(item): await asyncio.sleep(600)")
    assert (await ask_one(tmp_path, PROFILE, ITEM, timeout=0.01)).failure is Cause.TIMEOUT


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("", {"model": "python:judges.judge"}, "python:MODULE:FUNCTION"),
        ("", {"model": "python:judges.py:judge"}, "python:MODULE:FUNCTION"),
        ("", {"model": "python:../judges:judge"}, "python:MODULE:FUNCTION"),
        ("", {"model": "python:absent:judge"}, "expected .*absent.py"),
        ("def judges(item): ...", {}, "did you mean 'judges'"),
        ("def judge(item:", {}, "judges.py isn't valid Python.*line 1"),
        ("import not_installed", {}, "No module named 'not_installed'"),
        ("raise SystemExit", {}, "importing judges raised SystemExit"),
        ("judge = 3", {}, "not a callable"),
        ("def judge(claim, evidence): ...", {}, "as one argument"),
        ("def judge(item): ...", {"options": {"temperature": 0}}, "temperature"),
    ],
)
async def test_a_judge_that_cannot_be_called_is_explained(tmp_path, source, settings, message):
    with pytest.raises(InputError, match=message):
        await ask_one(write(tmp_path, source), PROFILE, ITEM, **settings)


async def test_two_packs_at_once_each_run_their_own_modules(tmp_path):
    judge = "def judge(item):\n    import helper\n    return helper.NAME"
    packs = [write(tmp_path / n, {"judges.py": judge, "helper.py": f"NAME = '{n}'"}) for n in "ab"]
    finders = list(sys.meta_path)
    replies = await asyncio.gather(*(ask_one(pack, PROFILE, ITEM) for pack in packs))
    assert [reply.text for reply in replies] == ["a", "b"]
    assert sys.meta_path == finders
    assert not {"judges", "helper"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("statement", "file"),
    [
        ("from helper import N", "helper.py"),
        ("import lib.deep.rules; N = lib.deep.rules.N", "lib/deep/rules.py"),
        ("import lib.rules as rules; N = rules.N", "lib/rules.py"),
        ("from lib import rules; N = rules.N", "lib/rules.py"),
        ("from package import N", "package/rules.py"),
        ("from starred import *; N = rules.N", "starred/rules.py"),
    ],
)
async def test_an_edit_within_the_same_second_runs_and_is_asked_anew(tmp_path, statement, file):
    write(
        tmp_path,
        {
            "judges.py": f"{statement}\ndef judge(item): return N",
            "package/__init__.py": "from .rules import N",
            "starred/__init__.py": "__all__ = ['rules']",
        },
    )
    for number in "12":
        write(tmp_path, {file: f"N = {number}"})
        assert (await ask_one(tmp_path, PROFILE, ITEM)).text == number


def test_the_digest_runs_no_code_and_covers_only_what_is_imported(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    files = {"lib/__init__.py": trap, "lib/judges.py": trap + "from . import rules\n"}
    model = "python:lib.judges:judge"
    first = digest(write(tmp_path / "a", {**files, "lib/rules.py": "N = 1\n"}), model)
    same = {**files, "lib/rules.py": "N = 1\r\n", "unused.py": ""}
    assert digest(write(tmp_path / "b", same), model) == first
    assert digest(write(tmp_path / "b", {"lib/rules.py": "N = 2\n"}), model) != first
    assert not (tmp_path / "ran").exists()


async def test_a_folder_of_data_does_not_hide_an_installed_package(tmp_path):
    write(tmp_path, {"json/a.json": "", "judges.py": "from json import dumps as judge"})
    assert "evidence" in (await ask_one(tmp_path, PROFILE, ITEM)).text


async def test_a_package_installed_from_inside_the_pack_is_part_of_the_judge(tmp_path, monkeypatch):
    write(tmp_path, {"judges.py": "from my_app import judge", "src/my_app/__init__.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "src")
    for number in "12":
        write(tmp_path, {"src/my_app/__init__.py": f"def judge(item): return {number}"})
        assert (await ask_one(tmp_path, PROFILE, ITEM)).text == number


async def test_pack_code_that_the_digest_cannot_see_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = f"import sys; sys.path.append({str(tmp_path / 'lib')!r}); from hidden import judge"
    write(tmp_path, {"judges.py": source, "lib/hidden.py": "def judge(item): return 1"})
    with pytest.raises(InputError, match="no receipt could name its code"):
        await ask_one(tmp_path, PROFILE, ITEM)
