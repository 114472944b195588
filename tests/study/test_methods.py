"""Similarity, dedup, BM25 and scoring against their plain references."""

from datetime import UTC, datetime, timedelta
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import study_reference as reference
from tests.support.studies import example, words
from voirdire.study import bm25
from voirdire.study.dedup import deduplicate
from voirdire.study.prompts import messages
from voirdire.study.scoring import extract_code, scores
from voirdire.study.similarity import Shingles

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@quick
@given(
    st.lists(st.text("abé \n", max_size=14), min_size=1, max_size=12),
    st.sampled_from([0.1, 0.5, 0.7, 0.8, 1.0]),
)
def test_jaccard_and_neighbours_equal_the_reference(texts, threshold):
    rows = [example(text) for text in texts]
    pairs = [(a, b) for a in rows for b in rows]
    expected = [reference.jaccard(*map(reference.pair_shingles, pair)) for pair in pairs]
    shingles = Shingles(rows)
    assert shingles.jaccard(*zip(*pairs, strict=True)) == expected
    near = shingles.neighbours(rows, rows, threshold)
    assert {(a, b) for a in near for b in near[a]} == {
        pair for pair, value in zip(pairs, expected, strict=True) if value >= threshold
    }


def test_an_alphabet_too_large_for_one_integer_is_still_exact():
    letters = "".join(map(chr, range(0x4E00, 0x4E00 + 9000)))
    rows = [example(letters), example(letters[1000:] + letters[:500][::-1])]
    expected = reference.jaccard(*map(reference.pair_shingles, rows))
    assert Shingles(rows).jaccard(rows[:1], rows[1:]) == [expected]


def test_dedup_equals_the_reference_at_every_stage():
    random, rows = Random(0), []
    licence = words(random, 12)
    for number in range(160):
        before, after, name = words(random, 8), words(random, 8), str(number)
        earlier = random.choice(rows) if rows else None
        match number % 8 if earlier else 0:
            case 1:
                before, after = earlier.before.replace(" ", "\n  "), earlier.after
            case 2 | 3:  # chains of near-copies, of which only the kept ones count
                before, after = earlier.before, earlier.after[:-7] + words(random, 1)
            case 4:
                before, after = licence, words(random, random.randint(4, 14))
            case 5:
                name = earlier.id
        created = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(number)
        rows.append(example(before, after, id=name, created=created))
    kept, removed = deduplicate(rows, Shingles(rows), 0.8)
    assert (kept, list(removed.values())) == reference.dedup(rows)
    assert all(removed.values())


def test_identifiers_split_as_registered():
    assert bm25.tokenize("getHTTPCode_v2") == ["get", "httpcode", "v", "2"]
    assert bm25.tokenize("größeÜber utf8Name") == ["größeüber", "utf", "8", "name"]


@quick
@given(st.text("aBcD9_ .éÉİ²٣", max_size=20))
def test_tokens_equal_the_reference(text):
    assert bm25.tokenize(text) == reference.tokens(text)


@pytest.mark.parametrize("size", [80, 5000])
def test_bm25_scores_and_neighbours_equal_the_reference(size):
    random = Random(1)
    vocabulary = words(random, 30).split()

    def row():
        text = " ".join(random.choices(vocabulary, k=random.randint(0, 12)))
        return example(text, words(random, 3), comments=(random.choice(vocabulary),))

    pool, targets = [row() for _ in range(size)], [row() for _ in range(12)]
    found = bm25.Retriever([*targets, *pool]).search(pool, targets, 3)
    assert [list(found[target]) for target in targets] == reference.nearest(pool, targets, 3)
    texts = [bm25.tokenize(bm25.search_text(one)) for one in (*pool, *targets)]
    counts = bm25.count_terms(texts)
    np.testing.assert_allclose(
        bm25.Index(counts[:size]).scores(counts[size:]),
        list(reference.bm25_scores(texts[:size], texts[size:])),
        rtol=1e-13,
    )


def test_ties_go_to_the_earlier_row_and_answers_are_never_searched():
    pool = [example("one", "needle"), example("two"), example("same"), example("same")]
    targets = [example("needle", "two"), example("same")]
    found = bm25.Retriever([*pool, *targets]).search(pool, targets, 3)
    assert found[targets[0]] == (pool[0], pool[1], pool[2])
    assert found[targets[1]] == (pool[2], pool[3], pool[0])


def test_the_best_shot_comes_last_with_a_bare_answer():
    target = example("{x}", comments=("use {y}", "and z"))
    best, second = example("b", "  best\n"), example("s", "second")
    turns = messages(target, [best, second])
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * 2 + ["user"]
    assert [turn["content"] for turn in turns[1::2]] == ["second", "  best\n"]
    assert turns[2:3] + turns[4:] == messages(best) + messages(target)
    assert turns[4]["content"].endswith("- use {y}\n- and z\n\nCode:\n{x}")


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("  x = 1 \n\n", "  x = 1 "),
        ("Sure:\n```python\n  x\n```\nor\n```\ny\n```", "  x"),
        ("```c#\nx\n```", "x"),
        ("```js title=a\r\nx\r\ny\r\n```\r\n", "x\ny"),
        ("```go\nx\n", "x"),
        ("```\n\nx```", "\nx"),
        ("say ```x``` here", "say ```x``` here"),
        ("Use ```x``` so:\n```\ny\n```", "y"),
        ("`" * 300_000, "`" * 300_000),
    ],
    ids=range(9),
)
def test_extraction(reply, code):
    assert extract_code(reply) == code


@quick
@given(st.text("ab \t\n{}#", max_size=30), st.text("abc#+.-", max_size=5), st.booleans())
def test_any_fenced_code_comes_back(code, tag, closed):
    assert extract_code(f"Here:\n```{tag}\n{code}\n" + "```\nDone" * closed) == code.rstrip("\n")


def test_the_four_scores():
    assert list(scores("a b", "a b").values()) == [1, 1, 1, 1]
    assert list(scores("```\na b\n```", "a b").values()) == [1, 0, 1, 1]
    assert scores("end\n```\ntext", "end\n```\ntext")["exact_match"] == 1
    assert list(scores("a  b", "a b").values()) == [0, 0, 1, 6 / 7]
