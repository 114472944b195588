"""A marker and a fixture that fail a test unless its judge is verified."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from voirdire.errors import VoirdireError

if TYPE_CHECKING:
    from voirdire.admission.production import VerifiedJudge


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("voirdire_pack", "The folder with voirdire.yaml, relative to the rootdir.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "verified_judge(profile, **options): fail unless `voirdire.verify` passes"
    )


def _in_pack(config: pytest.Config, options: dict[str, Any]) -> dict[str, Any]:
    folder: str | Path = options.get("pack", config.getini("voirdire_pack"))
    return options | {"pack": config.rootpath / folder}


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    for marker in item.iter_markers("verified_judge"):
        from voirdire.api.verify import verify  # pytest loads this plugin for every project

        try:
            verify(*marker.args, **_in_pack(item.config, dict(marker.kwargs))).require()
        except VoirdireError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture
def verified_judge(pytestconfig: pytest.Config) -> Iterator[Callable[..., "VerifiedJudge"]]:
    """`voirdire.load` for the project's pack. Its judges are closed when the test ends."""
    from voirdire.api.load import load

    with ExitStack() as judges:
        yield lambda profile, **options: judges.enter_context(
            load(profile, **_in_pack(pytestconfig, options))
        )
