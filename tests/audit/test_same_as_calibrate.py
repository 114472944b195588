"""On the same verdicts, `audit` and `calibrate` give the same figures and intervals."""

import random

import pytest

import voirdire

REPLAY = """
from collections import Counter

asked = Counter()

async def judge(item):
    order = item["a"] if "a" in item else "said"
    asked[item["id"], order] += 1
    return item[order][asked[item["id"], order] - 1]
"""
KINDS = {
    "label": (
        ["good", "bad", "worse"],
        {"labels": ["good", "bad", "worse"], "flag": ["bad", "worse"]},
    ),
    "score": ([str(score) for score in range(11)], {"scale": [0, 10]}),
    "pair": (["A", "B", "tie"], {}),
}


def make_items(kind, count, runs, grouped):
    draw, names = random.Random(count), KINDS[kind][0]

    def verdicts(truth):
        options = [truth, draw.choice(names), "", "Hmm."]
        return draw.choices(options, [70, 22, 4, 4], k=runs)

    for number in range(count):
        truth = draw.choice(names)
        item = {"id": f"i{number}", "expected": truth, "said": verdicts(truth)}
        item["text"] = f"text {number}"  # calibrate groups items that look alike
        if kind == "score" and number % 2:
            item["expected"] = [max(int(truth) - 1, 0), int(truth)]
        if kind == "pair":
            by_position = verdicts({"A": "B", "B": "A"}.get(truth, truth))
            item |= {"a": "said", "b": "swapped", "swapped": by_position}
        yield item | ({"group": f"g{draw.randrange(count // 3)}"} if grouped else {})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("count", "runs", "grouped"), [(520, 1, False), (60, 3, True)])
def test_every_metric_agrees(pack, kind, count, runs, grouped):
    items, settings = list(make_items(kind, count, runs, grouped)), KINDS[kind][1]
    pack.suite(items)
    pack.write("replay.py", REPLAY)
    profile = {"model": "python:replay:judge", "suite": "items.jsonl", "prompt": None, "bars": None}
    pack.profile(kind=kind, runs=runs, concurrency=1, **profile, **settings)
    calibrated = voirdire.calibrate(pack=pack.root, mode="comparison-only", progress=False)

    # Which failures stand at either end of the scale in spread's best case follows the order.
    order = [case.id for case in calibrated.receipt.cases]
    items.sort(key=lambda item: order.index(item["id"]))
    rows = [
        item | {column: item[column][run] for column in ("said", "swapped") if column in item}
        for run in range(runs)
        for item in items
    ]
    if kind == "pair":
        settings = {"swapped": "swapped", "swapped_by_position": True}
    audited = voirdire.audit(rows, kind=kind, expected="expected", judged="said", **settings)

    assert audited.items == calibrated.items == count
    assert sum(audited.failures.values()) == sum(calibrated.failures.values()) > 0
    for name, figure in calibrated.metrics.items():
        theirs, ours = (f.model_dump(exclude={"runs"}) for f in (figure, audited.metrics[name]))
        assert ours == pytest.approx(theirs, abs=1e-9), name
