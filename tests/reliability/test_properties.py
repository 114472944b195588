"""Seeded properties of the readers that meet a model's text or a person's typing."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voirdire.engine.ledger import Answer
from voirdire.judges.label import Labels
from voirdire.judges.pair import Winners
from voirdire.judges.ranges import read_range, show_range
from voirdire.judges.replies import read_reply
from voirdire.judges.review.reply import Findings
from voirdire.judges.score_replies import ScoreReading
from voirdire.models.protocol import Reply
from voirdire.study.scoring import extract_code

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

SCORES = ScoreReading(["quality"], (0, 10))
# A reading, a sound reply and its verdict, and whether a verdict is a possible one.
KINDS = {
    "label": (
        Labels(["pass", "fail"], {}),
        {"label": "fail"},
        "fail",
        {"pass", "fail"}.__contains__,
    ),
    "score": (SCORES, {"score": 7}, {"quality": 7}, lambda v: 0 <= v["quality"] <= 10),
    "pair": (Winners(), {"winner": "B"}, "B", {"A", "B", "tie"}.__contains__),
    "review": (Findings(), {"findings": []}, [], lambda v: all(type(f) is dict for f in v)),
}
PIECES = [
    *'{}[]":, \n.-/*\\',
    *("```", "<think>", "</think>", '{"label":', '{"score":', '{"winner":', '{"findings":'),
    *(
        "null",
        "true",
        "NaN",
        "1e999",
        "9" * 400,
        "7",
        "11",
        "٣",
        "²",
        '"pass"',
        '"A"',
        "B",
        "\ud800",
    ),
]
jumbles = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([7, 10**400, "7", "A", "pass", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"score": inner}),
    max_leaves=3,
)


def read(text, reading):
    return read_reply(Answer("key", Reply(text), 0, 0), reading)


@pytest.mark.parametrize("kind", KINDS)
@seeded
@given(jumbles, values)
def test_any_reply_is_a_possible_verdict_or_a_failure(kind, jumble, value):
    reading, sound, _, is_possible = KINDS[kind]
    for text in (jumble, json.dumps(dict.fromkeys(sound, value))):
        judgement = read(text, reading)
        assert judgement.verdict is None if judgement.failure else is_possible(judgement.verdict)


@seeded
@given(st.sampled_from(list(KINDS)), jumbles, st.data())
def test_a_reason_never_changes_the_verdict_and_half_a_reply_has_none(kind, reason, data):
    reading, sound, verdict, _ = KINDS[kind]
    text = json.dumps({"reason": reason, **sound})
    assert read(text, reading).verdict == verdict
    whole = json.dumps({"reason": "it is so", **sound})
    assert read(whole[: data.draw(st.integers(0, len(whole) - 1))], reading).failure


@seeded
@given(
    st.lists(st.integers(-20, 40).map(lambda n: n / 4), min_size=2, max_size=2).map(sorted),
    st.sampled_from(["{}-{}", " {} – {} ", "{}..{}", "{} to {}", "[{}, {}]"]),
    st.booleans(),
)
def test_a_range_comes_back_however_it_is_spelt(ends, form, decimal_comma):
    text = form.format(*(f"{end:g}" for end in ends))
    if decimal_comma and form == "{}-{}":
        text = text.replace(".", ",")
    assert read_range(text, (-5, 10)) == read_range(show_range(ends), (-5, 10)) == tuple(ends)


@seeded
@given(jumbles | values)
def test_anything_is_a_range_on_the_scale_or_is_refused(value):
    try:
        low, high = read_range(value, (0, 10))
    except ValueError:
        return
    assert 0 <= low <= high <= 10


@seeded
@given(st.lists(st.sampled_from(["```", "`", "py", " ", "\n", "\r\n", "x"])).map("".join))
def test_extracted_code_is_a_part_of_the_reply_whatever_its_line_endings(reply):
    plain = reply.replace("\r\n", "\n")
    assert extract_code(reply) == extract_code(plain)
    assert extract_code(reply) in plain
    if "```" not in reply:
        assert extract_code(reply) == plain.rstrip("\n")
