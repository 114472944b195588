"""A copy of the package gets the kind and the route that the architecture page teaches."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import voirdire
from tests.support.docs import code_blocks, commands, file_named_in

PAGE = "docs/architecture.md"
DRIVER = """
import json, sys, voirdire
from voirdire.cli.main import main

codes = []
for arguments in json.loads(sys.argv[1]):
    try:
        main(arguments)
    except SystemExit as exit:
        codes.append(exit.code)
print(json.dumps([codes, voirdire.load("finder")(code="the fault is on line 7").value]))
"""


def apply_page(pack):
    shutil.copytree(Path(voirdire.__file__).parent, pack.root / "src" / "voirdire")
    for language, code in code_blocks(PAGE):
        if not (name := file_named_in(code)):
            continue
        if language == "diff":
            _, context, added = (line[1:] for line in code.splitlines(keepends=True))
            before = (pack.root / name).read_text("utf-8")
            assert before.count(context) == 1
            code = before.replace(context, context + added)
        pack.write(name, code)


def finder(call):
    """Exact, but for line 2, where it is one off, and line 3, where its reply is no verdict."""
    line = int(call.prompt.partition("on line ")[2].split()[0].strip("*"))
    return {2: "3", 3: {"line": 0}}.get(line, {"reason": "it says so", "line": line})


def test_the_new_kind_is_admitted_through_the_new_route(pack, server):
    apply_page(pack)
    rows = ({"id": n, "code": f"the fault is on line {n}", "expected": n} for n in range(1, 61))
    pack.suite(rows, "faults.jsonl")
    server.script = finder
    shown = [line for kind, code in code_blocks(PAGE) if kind == "sh" for line in commands(code)]
    receipt = pack.receipt_path("finder", "faults")
    promised = [
        ["compare", "finder", "finder"],
        ["probe", "--items", "4"],
        ["calibrate", "--all-items"],
        ["receipt", str(receipt)],
    ]
    environment = {"PYTHONPATH": "src", "GATEWAY_URL": f"{server.url}/v1", "GATEWAY_KEY": "made-up"}

    printed = subprocess.check_output(
        [sys.executable, "-c", DRIVER, json.dumps([*shown, *promised])],
        cwd=pack.root,
        env=os.environ | environment,
    )

    assert json.loads(printed.splitlines()[-1]) == [[0] * 6, 7]
    stored = json.loads(receipt.read_text("utf-8"))
    assert (stored["status"], stored["failures"]) == ("conditional_pass", {"unreadable": 1})
    values = {name: figure["value"] for name, figure in stored["metrics"].items()}
    assert values == {"exact": 58 / 60, "near": 59 / 60}
    assert receipt.with_suffix(".html").exists()
    assert {call.headers["x-gateway-key"] for call in server.calls} == {"made-up"}
