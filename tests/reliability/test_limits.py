"""Input past a limit is refused with a message, by a process that has little memory to spare."""

import re
import resource
import zipfile
from functools import partial
from pathlib import Path

import pytest
import xlsxwriter
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tests.support.forked import Forked
from tests.support.packs import labelled_items
from voirdire.errors import InputError
from voirdire.judges.template import Template

pytestmark = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
SPARE_BYTES = 200 * 2**20


def cap_memory():
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + SPARE_BYTES,) * 2)


def refusal(pack):
    command = ["calibrate", "--profile", "judge", "--plan", "--pack", pack.root]
    done = Forked([command], prepare=cap_memory).wait(60)
    assert done.code == 2
    return done.message


def doubling(levels):
    return ", ".join(["&a0 [x, x]", *(f"&a{n + 1} [*a{n}, *a{n}]" for n in range(levels))])


SETTINGS = {
    "aliases of aliases": (f"profiles: [{doubling(30)}]", "100,000 values"),
    "aliases in a key": (f"? [{doubling(60)}]\n: 1", "a key must be plain text"),
    "aliases of a long text": (f"a: &a {'x' * 50_000}\nb: [{'*a,' * 400}]", "16,777,216 char"),
    "an alias of itself": ("profiles: &a {judge: *a}", "32 deep"),
    "nesting": ("a: " + "[" * 40 + "]" * 40, "32 deep"),
    "size": ("#" * (2**20 + 1), "the limit is 1,048,576"),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_settings(pack, name):
    pack.write("voirdire.yaml", SETTINGS[name][0])
    assert SETTINGS[name][1] in refusal(pack)


def hollow(size, path):
    with path.open("wb") as file:
        file.truncate(size)


def text(content):
    return lambda path: path.write_text(content)


def workbook(cells, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, column, value in [(0, 0, "id"), (0, 1, "expected"), *cells]:
            sheet.write(row, column, value)


def misdeclared(size, path):
    """A workbook whose directory gives its sheet another size than it has."""
    workbook([(row, 0, row) for row in range(1, 500)], path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.getinfo("xl/worksheets/sheet1.xml").file_size = size
        archive.writestr("more", "")  # so that the directory is written again


LONG_CELL = "x" * 32_000
SUITES = {
    "large.jsonl": (partial(hollow, 4 * 2**30 + 1), "the limit is 4,294,967,296"),
    "large.json": (partial(hollow, 2**28 + 1), "the limit is 268,435,456"),
    "line.jsonl": (partial(hollow, 2**31), "16,777,216 characters"),
    "line.csv": (partial(hollow, 2**31), "16,777,216 characters"),
    "deep.json": (text("[" * 10**6), "64 levels"),
    "deep.jsonl": (text('{"a":' * 65 + "1" + "}" * 65), "64 levels"),
    "unpacked.xlsx": (partial(misdeclared, 2**30 + 1), "unpacks past"),
    "understated.xlsx": (partial(misdeclared, 100), "not an Excel workbook"),
    "stray.xlsx": (partial(workbook, [(10**6, 700, "x")]), "64,000,000 cells"),
    "repeated.xlsx": (
        partial(workbook, [(1 + n // 20, n % 20, LONG_CELL) for n in range(34_000)]),
        "unpacks past",
    ),
}


@pytest.mark.parametrize("name", SUITES)
def test_suites(pack, name):
    write, message = SUITES[name]
    write(pack.root / name)
    pack.profile(model="openai/judge", suite=name)
    assert message in refusal(pack)


def test_a_file_within_the_limits_that_memory_cannot_hold_gets_a_message(pack):
    pack.write("items.json", "[" + "[]," * 4_000_000 + "[]]")
    pack.profile(model="openai/judge", suite="items.json")
    assert "out of memory" in refusal(pack)


def doubled(expression):
    return (
        "{% set n = namespace(v=text) %}{% for _ in range(99) %}"
        f"{{% set n.v = {expression} %}}{{% endfor %}}{{{{ n.v }}}}"
    )


RUNAWAYS = [
    "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "{% for a in range(99999) %}" + "x" * 50_000 + "{% endfor %}",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "{{ 9 ** (9 ** 9) }}",
    "{{ 'x' * 10**10 }}",
    "{{ 10**10 * [1] }}",
    "{{ 'x'|center(9999999999) }}",
    "{{ ['x']|map('center', 9999999999)|list }}",
    "{{ 'x'.ljust(10**10) }}",
    "{{ '%9999999999d' % 1 }}",
    "{{ '%*d'|format(10**10, 1) }}",
    "{{ '{:{}}'.format(1, 10**10) }}",
    "{{ ('x' * 10**5).replace('x', 'y' * 10**5) }}",
    "{{ range(99999)|join('y' * 10**5) }}",
    "{{ ('y' * 10**5).join('x' * 10**5) }}",
    "{{ 1|round(10**10, 'ceil') }}",
    doubled("n.v ~ n.v"),
    doubled("n.v + n.v"),
    doubled("[n.v, n.v]"),
    doubled("namespace(a=n.v, b=n.v)"),
    "{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}",
]


@pytest.mark.parametrize("prompt", RUNAWAYS, ids=range(len(RUNAWAYS)))
def test_runaway_templates(pack, prompt):
    pack.suite(labelled_items(40))
    pack.profile(model="openai/judge", prompt="{{ text }}" + prompt)
    assert re.search(r"the prompt (makes|takes|calls itself|is nested)", refusal(pack))


ORDINARY = [
    "{% for d in docs if d.n %}{{ loop.index }}/{{ loop.length }} {{ d.text|trim }}{% endfor %}",
    "{% for k, v in docs[0].items() %}{{ k ~ '=' ~ v }}{% else %}none{% endfor %}",
    "{{ docs|map(attribute='text')|join(', ')|replace('a', 'bb')|wordwrap(80)|indent(4) }}",
    "{{ docs|tojson(indent=2) }} {{ '%5.2f%%' % 3 }} {{ '{}: {:>8}'.format(1, long[:9]) }}",
    "{% macro m(x) %}<{{ x }}{{ caller() }}>{% endmacro %}{% call m(2 ** 8) %}in{% endcall %}",
    "{% set a, b = 1, 2.5 %}{% set c %}{{ a * b }}{% endset %}{{ c }} {{ '-' * 20 }}",
    "{% filter upper %}{{ long|truncate(50) }}{% endfilter %} {{ gone|default('x') }}",
    "{{ ' '.join(long.split()) }} {{ long|replace('word', 'another') }} {{ long|center(80) }}",
]


@pytest.mark.parametrize("source", ORDINARY, ids=range(len(ORDINARY)))
def test_the_meter_changes_no_prompt(source):
    fields = {"docs": [{"n": n, "text": f" a{n} "} for n in range(9)], "long": "word " * 200_000}
    expected = ImmutableSandboxedEnvironment().from_string(source).render(fields)
    assert Template(source).render(fields) == expected


@pytest.mark.parametrize("source", ["{{ text.__class__ }}", "{% include '/etc/hostname' %}"])
def test_a_template_reaches_neither_python_nor_files(source):
    with pytest.raises((ValueError, InputError), match="can't be filled in"):
        Template(source).render({"text": "x"})
