import pytest

from tests.support.research import NO_FINDINGS, ResearchPack


@pytest.fixture
def research(pack):
    return ResearchPack(pack)


@pytest.fixture
def ollama(server, monkeypatch):
    """A scripted Ollama, found through the environment as a user's would be."""
    server.models |= {"hermes3:8b": "d2", "mistral-nemo:12b": "d3"}
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    server.script = NO_FINDINGS
    return server
