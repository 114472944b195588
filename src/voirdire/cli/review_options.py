"""The flags that describe a reviewer, which `calibrate` and `review` share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])

_SAMPLING = {
    "num_ctx": (int, "The model's window, in tokens."),
    "temperature": (float, "From 0 to 2."),
    "seed": (int, "The sampler's seed."),
    "top_p": (float, "From 0 to 1."),
    "top_k": (int, "Sample among this many tokens."),
    "repeat_penalty": (float, "1 leaves repeats alone."),
}


def reviewer_options(command: Command) -> Command:
    for option in (
        click.option("--review-window", type=int, help="The most claims in one request."),
        click.option("--critic-model", metavar="MODEL", help="The narrow critic's model."),
        click.option("--general-model", metavar="MODEL", help="The general pass's model."),
        click.option(
            "--two-pass/--single-pass",
            "--two-pass-llm",
            "two_pass",
            default=None,
            help="Whether a reviewer's narrow critic reads the claims too.",
        ),
    ):
        command = option(command)
    return command


def sampling_options(command: Command) -> Command:
    for name, (kind, text) in reversed(_SAMPLING.items()):
        command = click.option(f"--{name.replace('_', '-')}", type=kind, help=text)(command)
    return command


def with_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with the sampling flags that were given gathered under `options`."""
    options = {name: arguments[name] for name in _SAMPLING if arguments[name] is not None}
    rest = {name: value for name, value in arguments.items() if name not in _SAMPLING}
    return rest | {"options": options or None}
