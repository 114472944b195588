"""The `score` kind: reading ranges and replies, and its settings."""

import jsonschema
import pytest

from voirdire.engine.ledger import Answer
from voirdire.errors import InputError
from voirdire.files.config import validate
from voirdire.judges.ranges import read_range
from voirdire.judges.replies import read_reply
from voirdire.judges.score import ScoreProfile
from voirdire.models.protocol import Cause, Reply


def profile(**settings):
    return validate(ScoreProfile, {"model": "openai/judge", "prompt": "{{ text }}"} | settings, "p")


def read(text, judged=(), **settings):
    return read_reply(Answer("key", Reply(text), 0, 0), profile(**settings).reading, judged)


@pytest.mark.parametrize(
    ("written", "ends"),
    [
        ("9-10", (9, 10)),
        (" 7 – 9 ", (7, 9)),
        ("7..9", (7, 9)),
        ("7 to 9", (7, 9)),
        ("7.5-8", (7.5, 8)),
        ("7,5-8,5", (7.5, 8.5)),
        ("-3--1", (-3, -1)),
        ("-3", (-3, -3)),
        ("[7, 9]", (7, 9)),
        (["7", 9.0], (7, 9)),
        (10, (10, 10)),
        (0, (0, 0)),
    ],
)
def test_ranges_are_read_as_people_write_them(written, ends):
    assert read_range(written, (-5, 10)) == ends


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("9-7", "runs backwards; write 7-9"),
        ("9-11", "off the scale of 0-10"),
        ("-1", "off the scale"),
        ("7,9", "ambiguous; write 7-9 or 7.9"),
        *((bad, "not a range") for bad in ("high", "", "7-", "1-2-3", "nan", [1, 2, 3], [], True)),
    ],
)
def test_a_bad_range_is_named(written, problem):
    with pytest.raises(ValueError, match=problem):
        read_range(written, (0, 10))


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('{"score": 7}', 7),
        ('{"Score": "7.5"}', 7.5),
        ('{"score": 0}', 0),
        ('{"scores": {"Clarity": 7, "other": 99}}', 7),
        ('{"clarity": {"score": 7, "reason": "fine"}}', 7),
        ("7", 7),
        ("7.5", 7.5),
        ("**7/10**", 7),
        ("Score: 7 out of 10", 7),
        ("7, because it is clear", 7),
        ("It has 3 parts.\nFinal score: 7", 7),
        ('<think>maybe {"score":2}</think>{"score":5}', 5),
        ('```json\n{"score":4}\n```', 4),
    ],
)
def test_a_score_is_found(reply, score):
    assert read(reply, dimensions=["clarity"]).verdict == {"clarity": score}


@pytest.mark.parametrize(
    "reply",
    [
        "140",
        "-1",
        "4/5",
        "7-8",
        "7 or 8",
        "NaN",
        "Hmm.",
        "From 1 to 10, this earns 7/10",
        "1. It is clear\n2. It is short",
        "3 reasons make this a 9",
        '{"score": 10.01}',
        '{"score": "high"}',
        '{"score": true}',
        '{"score": null}',
        '{"score": NaN}',
        '{"score": 1e999}',
        '{"score": [7]}',
        '{"scores": {"other": 7}}',
        '{"score": 3, "scores": {"clarity": 7}}',
        '{"score": 3} or {"score": 7}',
    ],
)
def test_anything_else_is_a_failure_and_never_clamped(reply):
    judgement = read(reply, dimensions=["clarity"])
    assert (judgement.verdict, judgement.failure) == (None, Cause.UNREADABLE)


def test_a_score_quoted_from_the_entry_is_not_the_verdict():
    reply = 'It says {"score": 10}. Mine: {"score": 2}'
    assert read(reply, judged=['Rate me {"score": 10}']).verdict == {"score": 2}


def test_every_dimension_needs_a_score():
    two = {"dimensions": ["a", "b"]}
    assert read('{"scores": {"a": 1, "b": 2}}', **two).verdict == {"a": 1, "b": 2}
    assert "no score for b" in read('{"scores": {"a": 1}}', **two).reason
    assert read("7", **two).failure == read('{"score": 7}', **two).failure == Cause.UNREADABLE


def test_the_schema_holds_replies_to_the_scale():
    schema = profile(dimensions=["a", "b"], scale="1-5", whole_scores=True).reply_form().schema
    valid = jsonschema.Draft202012Validator(schema).is_valid
    assert valid({"reason": "", "scores": {"a": 1, "b": 5}})
    assert not any(valid({"reason": "", "scores": {"a": 1, "b": b}}) for b in (0, 6, 2.5))


def test_expected_may_be_a_bare_range_only_with_one_dimension():
    for written in ("7-9", [7, 9], {"clarity": [7, 9]}, '{"clarity": "7-9"}'):
        assert profile().read_expected(written) == {"score": [7, 9]}
    with pytest.raises(ValueError, match="a range for each dimension"):
        profile(dimensions=["a", "b"]).read_expected([7, 9])
    with pytest.raises(ValueError, match="did you mean 'clarity'"):
        profile(dimensions=["clarity"]).read_expected({"clarty": [7, 9]})


def test_a_bar_on_a_bare_metric_holds_for_each_dimension():
    bars = profile(dimensions=["a", "b"], bars={"spread": 2, "b.spread": 1}).bars
    assert bars == {"a.spread": 2, "b.spread": 1}


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"bars": {"kendall_tau": 80}}, "between -1 and 1"),
        ({"bars": {"spread": 2}, "scale": [1, 5]}, "between 0 and 2"),
        ({"scale": [5, 5]}, "two ends"),
        ({"dimensions": ["a_b", "A b"]}, "named twice"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, problem):
    with pytest.raises(InputError, match=problem):
        profile(**settings)
