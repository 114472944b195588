import pytest

from voirdire.errors import InputError
from voirdire.files.config import Strict, read_yaml, validate


class Bar(Strict):
    recall: float


class Settings(Strict):
    model: str
    bars: dict[str, Bar] | None = None
    steps: list[Bar] | None = None


def read(folder, text):
    path = folder / "a.yaml"
    path.write_text(text, encoding="utf-8")
    return read_yaml(path)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[yes, No, off, true, FALSE]", ["yes", "No", "off", True, False]),
        ("[1e-4, 2E3, 1.5e3, 0.5]", [0.0001, 2000, 1500, 0.5]),
        ("[010, -7, 0x10, 1_000]", [10, -7, 16, 1000]),
        ("1:30", "1:30"),
        ('["1e-4", 1e5-mini]', ["1e-4", "1e5-mini"]),
    ],
)
def test_values_mean_what_people_take_them_to(tmp_path, text, value):
    assert read(tmp_path, f"a: {text}").data == {"a": value}


def test_an_empty_file_and_a_merged_mapping_are_read(tmp_path):
    assert read(tmp_path, "# nothing yet\n").data == {}
    assert read(tmp_path, "a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}").data["b"] == {"x": 1, "y": 3}


DOUBLING = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(28))
BROKEN = {
    "line 3: a is already set on line 1": "a: 1\nb: 2\na: 3",
    "line 2: not valid YAML": "a:\n\tb: 1",
    "line 1: not valid YAML": "a: !!python/name:len",
    "not valid YAML: month": "a: 2024-13-01",
    "must hold `key: value`": "- a",
    "past the limit of 100,000 values": DOUBLING,
    "32 deep": "a: &a [*a]",
    "nested past the limit": "a:\n" + "- " * 2000,
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_bad_file_names_its_cause(tmp_path, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, BROKEN[message])


def test_problems_are_listed_together_with_lines_and_suggestions(tmp_path):
    document = read(tmp_path, "top:\n  bars:\n    x:\n      recal: 1\n  steps:\n  - recall: .nan")
    with pytest.raises(InputError) as caught:
        document.validate(Settings, document.data["top"], ("top",))
    assert str(caught.value).splitlines()[1:] == [
        "  line 1: top.model is missing",
        "  line 3: top.bars.x.recall is missing",
        "  line 4: unknown key top.bars.x.recal; did you mean 'recall'?",
        "  line 6: top.steps.0.recall: Input should be a finite number",
    ]


def test_data_without_lines_is_validated_in_the_same_words():
    assert validate(Settings, {"model": "m"}, "call").model == "m"
    with pytest.raises(InputError, match=r"call: unknown key steps\.0\.z; choose from: recall"):
        validate(Settings, {"model": "m", "steps": [{"recall": 1, "z": 1}]}, "call")
