"""The peers' own environment, a core install, and a network with loopback alone."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

from benchmarks.harness.process import PYTHON, ROOT, run

TOOLS = ROOT / ".tools"
PEERS = TOOLS / "benchmark-peers"
PEER_PYTHON = PEERS / "bin" / "python"
PEER_PACKAGES = PEERS / "lib" / f"python3.{sys.version_info.minor}" / "site-packages"
BM25S = TOOLS / "benchmark-bm25s"
CORE = TOOLS / "benchmark-core"

_PEER_PINS = ("dspy==3.5.1", "inspect-ai==0.3.299", "openai==3.77.0", "aiohttp==3.14.5")
_BM25S_PIN = "bm25s==0.3.18"
_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check")
_ISOLATED = (
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "sh",
)


def install_peers() -> None:
    if not PEER_PYTHON.exists():
        venv.create(PEERS, with_pip=True, symlinks=True)
    run(PEER_PYTHON, *_INSTALL, *_PEER_PINS)


def install_bm25s() -> None:
    """Alone in a folder, so that both sides run on the same numpy and scipy."""
    if not BM25S.exists():
        run(PYTHON, *_INSTALL, "--no-deps", "--target", BM25S, _BM25S_PIN)


def install_core() -> None:
    shutil.rmtree(CORE, ignore_errors=True)
    run(PYTHON, *_INSTALL, "--target", CORE, ROOT)


def kept_at_home(scratch: Path) -> dict[str, str]:
    """Variables under which a client calls nobody, and keeps its files in `scratch`."""
    return {
        "HOME": str(scratch),
        "XDG_CACHE_HOME": str(scratch),
        "XDG_DATA_HOME": str(scratch),
        "DO_NOT_TRACK": "1",
        "HF_HUB_OFFLINE": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or DSPy fetches a price list
        "NO_PROXY": "*",
        "no_proxy": "*",
        "PYTHONPATH": str(ROOT),
    }


def isolation() -> tuple[str, ...]:
    """What to put before a command so that it has loopback alone; nothing if that can't be had."""
    if not shutil.which("unshare"):
        return ()
    works = subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode == 0
    return _ISOLATED if works else ()
