"""Ways to break voirdire in a forked command, which the fault campaign must notice."""

from pathlib import Path

from voirdire.engine.engine import Engine
from voirdire.engine.ledger import Ledger


def keep_no_replies():
    Ledger.add = lambda *_: None


def write_in_place():
    """Each hidden draft, `.NAME.RANDOM`, becomes the file itself."""
    with_name = Path.with_name

    def undrafted(path, name):
        is_draft = name.startswith(f".{path.name}.") and not name.endswith(".lock")
        return path if is_draft else with_name(path, name)

    Path.with_name = undrafted
    Path.unlink = lambda *_, **__: None


def ignore_versions():
    Engine._accept = lambda *_: None
    Ledger.get = lambda ledger, key: ledger._answers.get(key)
