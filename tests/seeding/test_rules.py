import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voirdire.seeding.catalogue import RULES
from voirdire.seeding.facts import changed_date, changed_name, changed_number, swapped_evidence
from voirdire.seeding.faults import Original
from voirdire.seeding.meaning import dropped_qualifier, negation, widened_scope


def item(claim, evidence=None, others=()):
    return Original(claim, claim, evidence or claim, {}, claim, [item(other) for other in others])


def outcomes(fault, *arguments):
    return {fault(item(*arguments), Random(seed)) for seed in range(25)}


@pytest.mark.parametrize(
    ("claim", "form"),
    [
        ("It cost $1,200.50 in all.", r"It cost \$[12],\d{3}\.\d\d in all\."),
        ("She has two sons.", r"She has (three|four) sons\."),
        ("It was his 21st win.", r"It was his (2[5-9]th|3[0478]th|3[56]th|31st|32nd|33rd) win\."),
        ("Turnout was 88%.", r"Turnout was [1-7]\d%\."),
        ("It drew about 4,000 fans.", r"It drew about (7|8|9|10),\d00 fans\."),
        ("On 9 May 2004 it had 10 rooms.", r"On 9 May 2004 it had 1[2-8] rooms\."),
    ],
)
def test_a_changed_number_keeps_its_form(claim, form):
    assert all(re.fullmatch(form, changed) for changed in outcomes(changed_number, claim))


def test_a_new_value_is_never_one_that_the_evidence_holds():
    evidence = "It has 10 rooms, twelve doors, 13 or 14 keys, 15.0 taps, and 16-17 beds."
    assert outcomes(changed_number, "It has 10 rooms.", evidence) == {"It has 18 rooms."}
    evidence = "It shut on Monday. Tue., Wed. and Thurs. were calm, as were Fridays and Saturday."
    assert outcomes(changed_date, "It shut on Monday.", evidence) == {"It shut on Sunday."}
    years = outcomes(changed_date, "He won in 2010.", "He won in 2010, and in 2014–15.")
    assert len(years) > 5
    assert not any(re.search("2009|201[0145]", claim) for claim in years)


@pytest.mark.parametrize(
    ("fault", "claim", "evidence"),
    [
        (changed_number, "It has more than 40 rooms.", None),
        (changed_number, "It has 40 or more rooms.", None),
        (changed_number, "It did not reach 40 rooms.", None),
        (changed_number, "It has 40 rooms.", "It has many rooms."),
        (changed_number, "They won 5–4 at 07:40 with the B52.", None),
        (changed_number, "It has twenty-two rooms.", None),
        (changed_date, "It shut before March 2004.", None),
        (changed_date, "It was not open in 2004.", None),
        (changed_date, "Theresa May spoke of a $2000 fee.", None),
        (negation, "Some doors are red.", None),
        (negation, "The drug may help, and is cheap.", None),
        (negation, "It is not only red.", None),
        (negation, "Rain falls when it is cold.", None),
        (dropped_qualifier, "The drug may cause nausea.", "The drug causes nausea."),
        (dropped_qualifier, "It is about 230 metres deep.", "It is 230 metres deep."),
        (widened_scope, "Some doors are red.", "Every door is red."),
        (widened_scope, "It does not often rain.", None),
        (widened_scope, "It is the most of anyone.", None),
        (widened_scope, "It is the largest dam in Peru.", "Peru has the world's largest dam."),
    ],
)
def test_a_change_that_might_leave_the_claim_true_is_skipped(fault, claim, evidence):
    assert outcomes(fault, claim, evidence) == {None}


@pytest.mark.parametrize(
    ("fault", "claim", "changed"),
    [
        (negation, "The dam was also built by hand.", "The dam was not built by hand."),
        (negation, "Members can park here.", "Members cannot park here."),
        (negation, "The dam is not safe.", "The dam is safe."),
        (negation, "In 1990 she won a medal.", "In 1990 she never won a medal."),
        (dropped_qualifier, "The drug may cause nausea.", "The drug will cause nausea."),
        (dropped_qualifier, "He is an allegedly corrupt man.", "He is a corrupt man."),
        (dropped_qualifier, "About 230 people came.", "Exactly 230 people came."),
        (dropped_qualifier, "Fees apply unless you are ill.", "Fees apply in every case."),
        (widened_scope, "Some doors are red.", "All doors are red."),
        (widened_scope, "The road often floods.", "The road always floods."),
        (widened_scope, "It is the largest dam in Peru.", "It is the largest dam in the world."),
    ],
)
def test_changes_of_meaning(fault, claim, changed):
    assert outcomes(fault, claim) == {changed}


def test_a_name_is_replaced_by_one_of_its_sort_that_the_evidence_lacks():
    others = ["It hired Ana Reyes.", "It hired Tom Okafor.", "It is in Lagos."]
    evidence = "The club signed Lena Marsh, whom Okafor had coached."
    changed = outcomes(changed_name, "The club signed Lena Marsh.", evidence, others)
    assert changed == {"The club signed Ana Reyes."}


def test_borrowed_evidence_is_on_another_subject():
    others = ["The old mill shut in spring.", "Whales sing at night."]
    for seed in range(10):
        borrowed = swapped_evidence(item("The old mill has shut.", None, others), Random(seed))
        assert borrowed.evidence_of.evidence == "Whales sing at night."
    for claim, evidence in (("No price is given.", None), ("磨坊已关闭", "旧磨坊在春天关闭了")):
        assert swapped_evidence(item(claim, evidence, others), Random(0)) is None


PIECES = [
    "a",
    "An",
    "is",
    "not",
    "Ann Lee",
    "May",
    "2004",
    "0.0",
    "99.9%",
    "1,000",
    "twenty",
    "2nd",
]
PIECES += ["some", "of", "may", "about", "100%", "ſix", "٣", '"', ".", ",", "\n", "İ", "in"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(" ".join))
def test_any_text_is_changed_or_skipped(claim):
    for fault in RULES:
        assert fault(item(claim, None, ["It hired Bo Diaz."]), Random(0)) != claim


def test_a_new_value_is_never_one_that_a_span_in_the_evidence_covers():
    years = outcomes(changed_date, "He was mayor in 1995.", "He was mayor from 1995 to 2005.")
    assert years <= {f"He was mayor in {year}." for year in range(1986, 1994)}
    for evidence in ("Children aged 12 or older can ride.", "Children aged 10-30, as 12, ride."):
        assert outcomes(changed_number, "Children aged 12 can ride.", evidence) == {None}
