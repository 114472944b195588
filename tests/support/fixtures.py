"""Fixtures for tests that call a model. Import them into a `conftest.py`."""

import os
import re

import pytest

from tests.support.server import FakeServer

_ROUTING = re.compile(r"^(OPENAI|ANTHROPIC|GEMINI|GOOGLE_API|OLLAMA|VOIRDIRE_KEYS)")


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """Keeps the developer's own keys and servers out of every test."""
    for name in filter(_ROUTING.search, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture
def server():
    """A running `FakeServer`; set its `script`."""
    with FakeServer() as running:
        yield running
