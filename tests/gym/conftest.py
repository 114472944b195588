import pytest

from tests.support.gyms import GymPack, assessor
from tests.support.server import FakeServer


@pytest.fixture
def pack(tmp_path):
    with FakeServer(assessor()) as server:
        yield GymPack(tmp_path, server)
