"""Every command, option, name and profile in the manual exists, whether or not it can run here."""

import ast
import re
import shlex
from contextlib import suppress

import click
import pytest
import yaml

import voirdire
from tests.support.docs import PAGES, ROOT, code_blocks, code_spans, commands
from voirdire.cli.main import COMMANDS, main
from voirdire.judges.pack import Pack


def parse(arguments, command=main):
    """Parse with the real commands, and run nothing."""
    context = click.Context(command)
    if isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
        _, inner, rest = command.resolve_command(context, arguments)
        parse(rest, inner)
    else:
        with suppress(click.exceptions.Exit):  # --help
            command.make_context(command.name, list(arguments))


def options_of(command):
    names = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            names |= options_of(command.get_command(context, name))
    return names


@pytest.mark.parametrize("page", [*PAGES, "examples/github-actions.yml"])
def test_whole_commands_parse(page):
    if page.endswith(".yml"):
        scripts = re.findall(r"run: (.*)", (ROOT / page).read_text("utf-8"))
    else:
        scripts = [code for language, code in code_blocks(page) if language == "sh"]
    for script in scripts:
        for arguments in commands(script):
            parse(arguments)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_sentences_have_their_options(page):
    """These may leave out what is required, or have a placeholder for a value."""
    for span in code_spans(page):
        if span.startswith(tuple(f"{name} " for name in ("voirdire", *COMMANDS))):
            with suppress(
                click.BadParameter, click.BadOptionUsage, click.exceptions.NoArgsIsHelpError
            ):
                parse(shlex.split(span.removeprefix("voirdire ")))


def test_options_named_alone_exist():
    vllm = {"--enable-lora", "--max-lora-rank"}
    benchmarks = "".join(path.read_text("utf-8") for path in ROOT.glob("benchmarks/*.py"))
    known = options_of(main) | vllm | {"--help", "--expected-NAME"}
    known |= set(re.findall(r'add_argument\(\s*"(--[\w-]+)"', benchmarks))
    named = {
        (page, option)
        for page in PAGES
        for span in code_spans(page)
        if span.startswith("--")
        for option in re.findall(r"(?<!\S)--[\w-]+", span)
    }
    assert named
    assert [(page, option) for page, option in named if option not in known] == []


@pytest.mark.parametrize("mistake", ["calibrate --profil x", "gym walk", "gym run --runs many"])
def test_a_mistake_would_be_found(mistake):
    with pytest.raises(click.UsageError):
        parse(mistake.split())


@pytest.mark.parametrize("page", PAGES)
def test_python_parses_and_its_names_are_public(page):
    blocks = [code for language, code in code_blocks(page) if language == "python"]
    for code in blocks:
        ast.parse(code)
    text = "\n".join([*blocks, *code_spans(page)])
    named = set(re.findall(r"(?<![./\w])(?<!from )voirdire\.(\w+)", text))
    assert named - {*voirdire.__all__, "yaml"} == set()


# The architecture's profile is of a kind that only its own test adds.
@pytest.mark.parametrize("page", [page for page in PAGES if page != "docs/architecture.md"])
def test_profiles_are_valid(page, pack):
    for language, code in code_blocks(page):
        if language == "yaml" and (profiles := yaml.safe_load(code).get("profiles")):
            pack.write("voirdire.yaml", code)
            for name, settings in profiles.items():
                assert Pack(pack.root).profile(name).kind == settings["kind"]
