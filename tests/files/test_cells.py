import pytest

from voirdire.files.tables import read_list, read_number


@pytest.mark.parametrize(
    ("value", "number"),
    [
        (7, 7),
        (" 7.5 ", 7.5),
        ("7,5", 7.5),
        ("−0,125", -0.125),
        ("1.234", 1.234),
        ("3,6667", 3.6667),
        ("1234,567", 1234.567),
        ("1,5E-3", 0.0015),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1,234,567", 1234567),
    ],
)
def test_numbers_are_read_in_either_convention(value, number):
    assert read_number(value) == number


@pytest.mark.parametrize(
    ("cause", "values"),
    [
        ("ambiguous.*1.234 or -?1234", ["1,234", "-1,234"]),
        ("not a finite number", ["NaN", "-inf", "1e999", float("nan"), 10**400]),
        ("not a number", ["", "n/a", "1_0", "1,2,3", "1,234,5", "7/10", "5%", True, None, [1]]),
    ],
)
def test_anything_else_names_its_cause(cause, values):
    for value in values:
        with pytest.raises(ValueError, match=cause):
            read_number(value)


def test_a_list_cell_keeps_separators_inside_its_items():
    assert read_list(' ["| a | b |\\n| 1, 2 |"] ') == ["| a | b |\n| 1, 2 |"]
    assert read_list(["a"]) == ["a"]
    assert read_list(" ") == []


@pytest.mark.parametrize("value", ["a, b", "['a']", '{"a": 1}', "7", None])
def test_a_list_is_never_guessed(value):
    with pytest.raises(ValueError, match="write a JSON array"):
        read_list(value)
