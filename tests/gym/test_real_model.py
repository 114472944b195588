"""The gym on a real model, which never writes valid JSON unaided."""

import pytest

from tests.support.gyms import PEOPLE


@pytest.mark.real_model
def test_a_local_model_is_held_to_the_scale(pack):
    pack.write_corpus([PEOPLE[0], PEOPLE[11]])
    figures, details = pack.academic("--model", "smol-135m")
    assert (details["entries"], details["failures"]) == (2, {})
    assert figures["range_accuracy"]["verdict"] != "met"
