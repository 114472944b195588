import pytest

import voirdire
from tests.support.packs import labelled_items, oracle

DISPUTED = ("item 1 ", "item 2 ", "item 3 ")


@pytest.fixture
def examined(pack, server):
    """A pack whose judge disputes the labels of i1, i2 and i3."""

    def judge(call):
        if not any(item in call.prompt for item in DISPUTED):
            return oracle(call)
        other = "good" if call.prompt.endswith("bad") else "bad"
        return {"reason": "it only seems so", "label": other}

    server.script = judge
    pack.suite(labelled_items(12))
    pack.profile(**server.profile())
    voirdire.calibrate(pack=pack.root, progress=False)
    return pack
