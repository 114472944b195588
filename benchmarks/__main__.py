"""Measure voirdire and its peers in one run, and print the table in docs/performance.md."""

import argparse
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import calling, commands, computing, environments, table
from benchmarks.harness.process import PYTHON, ROOT, run

ROWS = {
    "calls": calling.calls,
    "throughput": calling.throughput,
    "startup": calling.startup,
    "scale": calling.scale,
    "install": computing.install,
    "embedded": computing.embedded,
    "generation": computing.generation,
    "methods": computing.methods,
    "commands": commands.commands,
    "studies": commands.studies,
    "demo": commands.demo,
}
OUR_PACKAGES = ("voirdire", "aiohttp", "pydantic", "numpy", "scipy", "torch", "transformers")
PEER_PACKAGES = ("dspy", "inspect-ai", "openai", "aiohttp", "bm25s")
_FETCH_MODEL = (
    "from pathlib import Path; from voirdire.models.local.location import locate; "
    "locate({!r}, Path())"
)


def prepare(rows: set[str]) -> None:
    """Everything that needs the network."""
    print("Installing what the rows need into .tools/.", file=sys.stderr)
    run(PYTHON, "-m", "compileall", "-q", "src", "benchmarks")  # as pip does for the peers
    if rows & {"calls", "throughput"}:
        environments.install_peers()
    if rows & {"embedded", "generation", "demo"}:
        run(PYTHON, "-c", _FETCH_MODEL.format("HuggingFaceTB/SmolLM2-135M-Instruct"))
    if "demo" in rows:
        run(PYTHON, "-c", _FETCH_MODEL.format("cross-encoder/nli-deberta-v3-small"))
    if "methods" in rows:
        environments.install_bm25s()
    if "install" in rows:
        environments.install_core()


def measure(rows: list[str], repeats: int, study: Path | None, network: str) -> None:
    peers = table.versions(PEER_PACKAGES, [environments.PEER_PACKAGES, environments.BM25S])
    print(f"- Hardware: {table.hardware()}; network: {network}.")
    print(f"- Python {platform.python_version()}, {table.versions(OUR_PACKAGES, sys.path)}.")
    print(f"- Peers: {peers or 'none'}.\n\n{table.HEAD}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = calling.Bench(Path(scratch), repeats, study)
        for row in rows:
            for line in ROWS[row](bench):
                print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default all")
    parser.add_argument("--study", type=Path, help="a folder from `voirdire study init`")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    rows = arguments.rows or [*ROWS]
    if unknown := [row for row in rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")
    if not arguments.isolated:
        prepare(set(rows))
        if isolation := environments.isolation():
            again = [*isolation, PYTHON, "-m", "benchmarks", *sys.argv[1:], "--isolated"]
            sys.exit(subprocess.run(again, cwd=ROOT).returncode)
    network = "loopback alone" if arguments.isolated else "the host's (no namespace could be made)"
    measure(rows, arguments.repeats, arguments.study and arguments.study.resolve(), network)


if __name__ == "__main__":
    main()
