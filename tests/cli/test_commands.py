import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import voirdire
from tests.support.ollama import real_ollama
from tests.support.packs import invoke, labelled_items, oracle
from tests.support.server import Break
from voirdire.cli.main import main
from voirdire.suites.items import BUNDLED

COMMAND = [sys.executable, "-m", "voirdire"]


def test_help_imports_nothing_slow():
    script = (
        "import sys; from voirdire.cli.main import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "sys.exit(' '.join({'pydantic', 'numpy', 'aiohttp', 'rich'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_every_public_name_resolves():
    assert all(getattr(voirdire, name) for name in voirdire.__all__)


def test_init_writes_a_pack_that_plans_and_never_overwrites(pack):
    assert "run `voirdire init`" in pack.run("calibrate", "--profile", "support").stderr
    assert pack.run("init").exit_code == 0
    assert pack.json("calibrate", "--plan")["warnings"] == []
    pack.write("voirdire.yaml", "profiles: {}")
    assert pack.run("init").exit_code == invoke("demo", pack.root).exit_code == 2
    assert (pack.root / "voirdire.yaml").read_text() == "profiles: {}"


def test_a_judge_that_prints_leaves_the_json_whole(pack):
    pack.write("mine.py", "def judge(item):\n    print('thinking')\n    return 'bad'")
    pack.profile(model="python:mine:judge")
    pack.suite(labelled_items(4))
    assert pack.json("calibrate")["items"] == 4


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_command_resumes_and_pays_only_for_calls_in_flight(pack, server, stop):
    server.script = lambda call: oracle(call) if call.index < 30 else Break.HANG
    pack.profile(**server.profile(), concurrency=4)
    pack.suite(labelled_items(60))
    arguments = [*COMMAND, "calibrate", "--all-items", "--pack", pack.root]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as running:
        server.wait_for(34)
        running.send_signal(stop)
        assert "Traceback" not in running.stderr.read()
    assert not pack.receipt_path().exists()
    server.script = oracle
    result = pack.json("calibrate", "--all-items")
    assert (result["items"], result["calls_made"]) == (60, 30)


@pytest.mark.real_model
def test_the_demo_examines_two_real_judges(pack):
    claims = (BUNDLED / "demo" / "claims.jsonl").read_text().splitlines(keepends=True)
    pack.write("voirdire.yaml", (BUNDLED / "demo" / "voirdire.yaml").read_text())
    pack.write("claims.jsonl", "".join(claims[:18]))
    result = invoke("demo", pack.root)
    assert result.exit_code == 0
    for name in ("nli", "smollm"):
        receipt = voirdire.open_receipt(pack.receipt_path(name, "claims"))
        assert (receipt.items, receipt.failures) == (18, {})
        assert receipt.judge.models["judge"].digest
        assert receipt.status in result.stdout


@pytest.mark.real_model
def test_an_overlong_prompt_to_a_real_ollama_is_a_counted_failure(pack):
    rows = labelled_items(3)
    rows[1]["text"] = "1 2 3 4 5 6 7 8 9 " * 30
    pack.suite(rows)
    with real_ollama() as ollama:
        options = {"num_ctx": 256, "temperature": 0, "num_predict": 100}
        pack.profile(model=f"ollama/{ollama.smollm2('135M')}", base_url=ollama.url, options=options)
        result = pack.json("calibrate")
    assert result["failures"]["context"] == 1
    assert result["metrics"]["recall"]["value"] == 0
    case = next(c for c in json.loads(pack.receipt_path().read_text())["cases"] if c["id"] == "i1")
    assert "verdict" not in case["judgements"][0]


def test_a_narrow_output_encoding_spells_out_what_it_lacks(pack, server):
    pack.profile(**server.profile())
    pack.suite(labelled_items(4))
    result = CliRunner(charset="cp1252").invoke(main, ["calibrate", "--pack", str(pack.root)])
    assert "\\u2265 0.65" in result.stdout
