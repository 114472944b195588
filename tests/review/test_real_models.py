"""Calibrate, review and promote with a real model, which is too weak to be admitted."""

import json

import pytest

from tests.support.ollama import real_ollama
from tests.support.research import claim

pytestmark = pytest.mark.real_model


def take_through(research, **settings):
    rows = [
        {"id": "a", "expected": "good", **claim(1)},
        {"id": "b", "expected": "scope_widening", **claim(2, asserts="Every trial saves money.")},
    ]
    research.pack.suite(rows)
    research.claims([claim(1)])
    research.pack.profile("smol", kind="review", suite="items.jsonl", review_window=1, **settings)

    calibrated = research.run("calibrate", "--profile", "smol", "--json")
    receipt = json.loads(calibrated.stdout)
    assert receipt["items"] == 2
    assert "unreadable" not in receipt["failures"], "the schema should constrain every reply"
    assert receipt["judge"]["models"]["general"]["digest"]
    assert receipt["status"] in ("failed", "inconclusive")

    research.review("--profile", "smol")
    assert research.stored("smol")["windows_total"] == 1
    refused = research.promote("smol")
    assert refused.exit_code == calibrated.exit_code
    assert f"its status is {receipt['status']} (" in refused.stderr
    assert "stale" not in refused.stderr


def test_in_process(research):
    pytest.importorskip("torch")
    model = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
    take_through(research, model=model, options={"max_tokens": 400})


def test_through_ollama(research):
    with real_ollama() as ollama:
        model = f"ollama/{ollama.smollm2('135M')}"
        options = {"temperature": 0, "num_thread": 1}  # threads spin on a busy machine
        take_through(research, model=model, base_url=ollama.url, options=options)
