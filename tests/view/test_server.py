"""Whom the server answers, and what it will and won't do with a pack."""

import json
import re
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import voirdire
from tests.support.browser import viewing
from tests.support.packs import labelled_items


def ask(address, path="", step=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.netloc)
    try:
        connection.request(
            "POST" if step else "GET",
            path if path.startswith("/") else url.path + path,
            step and json.dumps(step),
            {name.replace("_", "-"): value for name, value in headers.items()},
        )
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_only_its_own_page_with_the_token_is_answered(examined):
    before = (examined.root / "items.jsonl").read_text()
    with viewing(examined.root) as address:
        url = urlsplit(address)
        assert url.hostname == "127.0.0.1"
        queue = json.loads(ask(address, "labels/judge/queues")[1])["queues"]["disagreements"]
        first = queue["questions"][0]
        step = {"action": "label", "answer": first["verdict"], "id": first["id"]}
        step["stamp"] = first["stamp"]
        for headers in (
            {"Host": f"rebound.example:{url.port}"},
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "cross-site"},
            {"Sec_Fetch_Site": "same-site"},
        ):
            assert ask(address, **headers)[0] == 403
            assert ask(address, "labels/judge/steps", step, **headers)[0] == 403
        assert [ask(address, path)[0] for path in ("/", "/wrong/", "/%C3%A9/")] == [403] * 3
        assert ask(address, "/wrong/labels/judge/steps", step)[0] == 403
        assert ask(address, "labels/judge/steps", {"action": "erase"})[0] == 400
        assert (examined.root / "items.jsonl").read_text() == before
        assert ask(address, "labels/judge/steps", step, Origin=f"http://{url.netloc}")[0] == 200
        assert ask(address, "labels/judge/steps", step)[0] == 409


def test_a_reports_address_opens_that_report_alone(examined, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.html"
    outside.write_text("private")
    report = examined.receipt_path().with_suffix(".html")
    with viewing(examined.root) as address:
        link = re.search(r'href="(/reports/.*?)"', ask(address)[1])[1]
        assert urlsplit(address).path not in link
        assert ask(address, link) == (200, report.read_text())
        assert ask(address, link.replace("items.json", "../../../items.jsonl"))[0] == 403
        report.unlink()
        report.symlink_to(outside)
        status, redrawn = ask(address, link)
        assert status == 200 and redrawn != "private"
        assert "item 1 is bad" in redrawn


def test_none_of_the_packs_code_runs(pack):
    ran = pack.root / "ran"
    pack.write("mine.py", f"open({str(ran)!r}, 'w').close()\ndef judge(item): return 'good'\n")
    pack.suite(labelled_items(4))
    pack.profile(model="python:mine:judge", prompt=None)
    voirdire.calibrate(pack=pack.root, progress=False).report.unlink()
    ran.unlink()
    with viewing(pack.root) as address:
        link = re.search(r'href="(/reports/.*?)"', ask(address)[1])[1]
        assert {ask(address, path)[0] for path in (link, "labels/judge/queues")} == {200}
    assert not ran.exists()


def test_one_bad_profile_or_receipt_hides_no_other(examined):
    examined.profile("broken", model="openai/judge", labels=None)
    examined.profile("damaged", model="openai/judge")
    examined.write("calibration/reviewer-profiles/damaged/items.json", "{")
    examined.write("calibration/attempts.jsonl", '{"profile": "damaged", "metrics": 3}\n')
    with viewing(examined.root) as address:
        status, text = ask(address)
        assert status == 200
        assert all(
            part in text for part in ("labels is missing", "invalid receipt", "inconclusive")
        )
        examined.write("voirdire.yaml", "profiles: [")
        assert ask(address)[0] == 400


def test_a_port_in_use_is_named(pack):
    with viewing(pack.root) as address:
        result = pack.run("view", "--port", urlsplit(address).port)
    assert result.exit_code == 2 and "can't listen on port" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_its_address_and_stops_cleanly(pack):
    with subprocess.Popen(
        [sys.executable, "-m", "voirdire", "view", "--pack", pack.root],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as process:
        try:
            assert "voirdire init" in ask(process.stdout.readline().strip())[1]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0
