"""What the generator adds to a design: its signature, and the rows that it refuses as too long."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field

from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.files.storage import digest
from voirdire.study.corpus import Example, rows_digest
from voirdire.study.design import Design
from voirdire.study.ledger import RUNS_FOLDER
from voirdire.study.prompts import PROMPT_DIGEST, task
from voirdire.study.records import read_record, write_record

CHARACTERS_A_TOKEN = 4
SETUP_FILE = "generator.json"


class Setup(Strict):
    """Stored by the first run, so that reading needs no model or tokenizer."""

    format_version: Literal[1] = 1
    generator: str
    """The hash of the plan's generator."""
    pools: str
    """The hash of the rows that were measured, and of the limit."""
    model_digest: str | None
    """Of the weights, tokenizer and chat template, if they were on this machine."""
    signature: str
    """Of everything about the generator that shapes a reply."""
    measured_in: Literal["tokens", "characters"]
    too_long: list[str]
    """The hashes of the rows that leave their pools."""
    versions: dict[str, str] = Field(default_factory=dict)
    """Of the packages at the first run."""


def make_setup(
    design: Design,
    model_digest: str | None = None,
    count_tokens: Callable[[Example], float] | None = None,
) -> Setup:
    """Without a tokenizer, four characters count as a token."""
    count = count_tokens or (lambda row: (len(task(row)) + len(row.after)) / CHARACTERS_A_TOKEN)
    limit = design.plan.thresholds.max_tokens
    return Setup(
        generator=_generator(design),
        pools=_pools(design),
        model_digest=model_digest,
        signature=digest([_generator(design), model_digest]),
        measured_in="tokens" if count_tokens else "characters",
        too_long=sorted(row.digest for row in design.pool_rows if count(row) > limit),
    )


def stored_setup(folder: Path, design: Design) -> Setup | None:
    """That of an earlier run, unless an amendment has since changed the generator or the pools."""
    setup = read_record(Setup, _path(folder))
    current = setup and (setup.generator, setup.pools) == (_generator(design), _pools(design))
    return setup if current else None


def store_setup(folder: Path, setup: Setup) -> None:
    """Refuses a model whose files have changed since an earlier run."""
    old = read_record(Setup, _path(folder))
    if old and old.generator == setup.generator and old.model_digest != setup.model_digest:
        raise InputError(
            f"the model's files have changed since this study's first run (their hash was "
            f"{old.model_digest}, and is {setup.model_digest}), and one study has one generator; "
            "restore them, or pin generator.revision in an amendment to start anew"
        )
    if not old or (old.signature, old.pools) != (setup.signature, setup.pools):
        write_record(setup, _path(folder))


def _path(folder: Path) -> Path:
    return folder / RUNS_FOLDER / SETUP_FILE


def _generator(design: Design) -> str:
    generator = design.plan.generator
    named = generator.model_dump(include={"model", "revision", "dtype", "weights"})
    return digest([named, generator.decoding])


def _pools(design: Design) -> str:
    return digest([rows_digest(design.pool_rows), design.plan.thresholds.max_tokens, PROMPT_DIGEST])
