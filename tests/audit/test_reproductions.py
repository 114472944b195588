"""The commands of docs/reproductions.md give the published figures, and the page's tables."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.audits import values
from tests.support.data import DATA

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "reproductions.md").read_text(encoding="utf-8")


def run_section(name, without=""):
    """The JSON of each command in a section of the page."""
    if not (DATA / name.lower()).is_dir():
        pytest.skip(f"the {name} data is absent")
    script = re.search(rf"## {name}\n.*?```sh\n(.*?)```", PAGE, re.DOTALL)[1].replace(without, "")
    define = 'set -e; voirdire() { "$0" -m voirdire "$@" --json; }\n'
    printed = subprocess.check_output(["sh", "-c", define + script, sys.executable], cwd=DATA)
    return json.loads(b"[" + printed.replace(b"}\n{", b"},{") + b"]")


def shown(figure):
    return f"{figure['value']:.4f} [{figure['low']:.2f}, {figure['high']:.2f}]"


def assert_row(*cells):
    assert "| " + " | ".join(map(str, cells)) + " |" in PAGE


def test_wice():
    published = {
        "GPT-4": (0.6102, 0.77, 0.8024, 0.4865, 0.8182),
        "GPT-3.5": (0.3929, 0.32, 0.5688, 0.2444, 1),
        "T5-3B, ANLI": (0.6176, 0.74, 0.9126, 0.4565, 0.9545),
        "T5-3B, ANLI and WiCE": (0.7778, 0.88, 0.9470, 0.65625, 0.9545),
    }
    names = ("f1", "accuracy", "auroc", "precision", "recall")
    for (judge, figures), result in zip(published.items(), run_section("WiCE"), strict=True):
        assert [values(result)[name] for name in names] == pytest.approx(figures, abs=5e-5)
        assert_row(judge, *(shown(result["metrics"][name]) for name in names[:3]))


def test_hanna():
    published = {
        "Beluga-13B": 0.2463,
        "Llama-13B": 0.1631,
        "Mistral-7B": 0.2015,
        "ChatGPT": 0.1792,
        "A rater": 0.4772,
    }

    def taus(result):
        found = {s["by"]["model"]: s["metrics"]["mean_kendall_tau"] for s in result["slices"]}
        return found | {"A rater": result["ceiling"]["metrics"]["mean_kendall_tau"]["raters"]}

    theirs = taus(*run_section("HANNA"))
    ours = taus(*run_section("HANNA", without="--keep-off-scale --ceiling-with-self"))
    assert ours["A rater"]["value"] == pytest.approx(0.0172, abs=5e-5)
    for judge, tau in published.items():
        assert theirs[judge]["value"] == pytest.approx(tau, abs=5e-5)
        assert_row(judge, shown(theirs[judge]), f"{tau:.2f}", shown(ours[judge]))


def test_llmbar():
    [result] = run_section("LLMBar")
    slices = {tuple(part["by"].values()): part for part in result["slices"]}
    with (DATA / "llmbar" / "published.csv").open() as file:
        published = list(csv.DictReader(file))
    assert len(published) == len(slices) == 290
    counts = {
        "correct_original": "accuracy_original",
        "correct_swapped": "accuracy_swapped",
        "correct_both": "both_right",
        "same_winner": "consistency",
    }
    for row in published:
        part = slices[row["subset"], row["evaluator"], row["prompt"]]
        found, pairs = values(part), part["items"]
        assert pairs == int(row["n"])
        for theirs, ours in counts.items():
            assert found[ours] * pairs == pytest.approx(int(row[theirs]))
        assert f"{found['accuracy']:.4f}" == row["accuracy"]
        assert f"{found['consistency']:.4f}" == row["positional_agreement"]
        if (row["evaluator"], row["prompt"]) == ("GPT-4", "Vanilla"):
            figures = (shown(part["metrics"][name]) for name in ("accuracy", "consistency"))
            assert_row(row["subset"], pairs, *figures)
