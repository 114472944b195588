import numpy as np
import pytest

import voirdire
from tests.support.audits import run_audit, write_csv
from tests.support.corrected import SCENES, draw
from voirdire.stats.prediction_powered import powered_mean

# ppi_py 0.2.3 on the same draws: ppi_mean_pointestimate, and ppi_mean_ci with alpha=0.05.
PPI_PY = {
    "rate 0.3, right 80%": (0.2931935153837629, 0.2689560902804031, 0.3174309404871227),
    "mean 4.2 of 1-5, half a point harsh": (
        4.202294900651454,
        4.166415192800705,
        4.238174608502203,
    ),
}


def corrected(scene, truth, said, **columns):
    kind, name = ("label", "1") if scene.limits == (0, 1) else ("score", "score")
    table = {"human": truth, "judge": said, **columns}
    result = voirdire.audit(table, kind=kind, expected="human", judged="judge", corrected=True)
    return result.corrected[name]


@pytest.mark.parametrize("name", PPI_PY)
def test_with_many_labels_it_agrees_with_ppi_py(name):
    value, low, high = PPI_PY[name]
    found = corrected(SCENES[name], *draw(SCENES[name], 1000, np.random.RandomState(1))[:2])
    assert found.value == pytest.approx(value, abs=1e-12)
    assert found.low < low < high < found.high
    assert found.high - found.low < 1.15 * (high - low)  # what the unseen error still costs
    assert (found.labels, found.items) == (1000, 4000)


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("labels", [15, 60])
def test_the_interval_holds_with_few_labels(name, labels):
    scene, random = SCENES[name], np.random.default_rng(labels)
    trials = (draw(scene, labels, random, items=1000) for _ in range(250))
    estimates = [powered_mean(*trial, scene.limits).estimate for trial in trials]
    assert np.mean([low <= scene.mean <= high for _, low, high in estimates]) >= 0.95


def test_that_many_labels_alone_would_be_about_as_precise():
    scene, random = SCENES["rate 0.3, right 97%"], np.random.default_rng(0)
    helped = powered_mean(*draw(scene, 100, random), scene.limits)
    alone = powered_mean(*draw(scene, helped.worth, random), scene.limits).labels_alone
    assert helped.worth > 200
    assert alone.high - alone.low == pytest.approx(
        helped.estimate.high - helped.estimate.low, rel=0.15
    )


def test_a_judge_that_fails_on_most_bad_items_adds_no_bias():
    scene, random = SCENES["rate 0.3, right 97%"], np.random.default_rng(0)
    truth, said, _ = draw(scene, 4000, random)
    said[(truth == 1) & (random.random(4000) < 0.8)] = np.nan
    truth[300:] = np.nan
    found = corrected(scene, truth, said)
    assert found.judge < 0.15 < found.low < 0.3 < found.high


@pytest.mark.parametrize("said", [np.nan, 1.0])
def test_a_useless_judge_leaves_the_labels_own_interval(said):
    scene = SCENES["rate 0.3, guessing"]
    truth, _, _ = draw(scene, 50, np.random.default_rng(0))
    found = corrected(scene, truth, np.full(len(truth), said))
    assert (found.low, found.high) == (found.labels_alone.low, found.labels_alone.high)
    assert (found.worth, found.weight) == (50, 0)


def test_asking_again_adds_no_labels():
    scene = SCENES["rate 0.3, right 80%"]
    truth, said, ids = draw(scene, 50, np.random.default_rng(0), items=300)
    thrice = corrected(scene, np.tile(truth, 3), np.tile(said, 3), id=np.tile(ids, 3))
    assert thrice == corrected(scene, truth, said)


def test_the_report_gives_each_slice_and_the_assumption(tmp_path):
    labels = ["good", "good", "bad"] * 40
    rows = [
        {"human": label if at < 30 else "", "judge": label, "week": at % 2}
        for at, label in enumerate(labels)
    ]
    options = "--kind label --expected human --judged judge --corrected --by week"
    shown = run_audit(write_csv(tmp_path / "rows.csv", rows), options).stdout
    assert shown.count("15 of 60") == 4
    assert "picked at random" in shown
