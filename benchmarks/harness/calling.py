"""The rows that call a server: CPU a call, throughput, start-up and scale."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.harness.environments import PEER_PYTHON, kept_at_home
from benchmarks.harness.process import PYTHON, VOIRDIRE, Cost, run, typical
from benchmarks.harness.server import Served, Server, serving
from benchmarks.harness.table import Line, under
from benchmarks.harness.workload import PROMPT_CHARACTERS, write_pack, write_suite

FEW, MANY = 200, 1500
CONCURRENCY = 64
SLOW_REPLY_SECONDS, WIDE, WAVES = 0.25, 256, 20
SMALL, LARGE = 10_000, 100_000

CLI, API = "voirdire, CLI", "voirdire, API"
FLOOR, DSPY, INSPECT = "bare aiohttp", "DSPy", "Inspect AI"
_PROFILE = ("--profile", "support")
CLIENTS = {
    CLI: (VOIRDIRE, "calibrate", *_PROFILE, "--all-items"),
    API: (PYTHON, "-m", "benchmarks.clients.with_voirdire"),
    FLOOR: (PEER_PYTHON, "-m", "benchmarks.clients.with_aiohttp"),
    DSPY: (PEER_PYTHON, "-m", "benchmarks.clients.with_dspy"),
    INSPECT: (PEER_PYTHON, "-m", "benchmarks.clients.with_inspect"),
}
_LIBRARIES = "import asyncio, click, jinja2, numpy.random, pydantic.fields, pydantic.main, yaml"
_MOST_OF_A_PEERS = {DSPY: 1 / 3, INSPECT: 1 / 20, FLOOR: 4}


@dataclass(frozen=True)
class Bench:
    scratch: Path
    repeats: int
    study: Path | None

    def pack(self, server: Server, items: int, concurrency: int = CONCURRENCY) -> Path:
        """A new pack, with no ledger."""
        if not (suite := self.scratch / f"{items}.jsonl").exists():
            write_suite(suite, items)
        return write_pack(Path(tempfile.mkdtemp(dir=self.scratch)), suite, server.url, concurrency)

    def judge(self, client: str, pack: Path, server: Server, calls: int) -> tuple[Cost, Served]:
        """Stops unless the client made exactly that many calls, and read the verdicts."""
        cost = run(*CLIENTS[client], cwd=pack, env=kept_at_home(self.scratch))
        if (served := server.served()).calls != calls:
            raise RuntimeError(f"{client} made {served.calls:,} calls, not {calls:,}")
        if client != CLI and not 0.9 < float(cost.output) < 1:
            raise RuntimeError(f"{client} found an accuracy of {cost.output}")
        return cost, served


def calls(bench: Bench) -> Iterator[Line]:
    """The difference between two sizes leaves start-up out. Clients take turns, to share noise."""
    costs: dict[tuple[str, int], list[Cost]] = {(c, n): [] for c in CLIENTS for n in (FEW, MANY)}
    with serving() as server:
        for _ in range(bench.repeats):
            for (client, items), found in costs.items():
                found.append(bench.judge(client, bench.pack(server, items), server, items)[0])
    each = {}
    for client in CLIENTS:
        few, many = typical(costs[client, FEW]), typical(costs[client, MANY])
        each[client] = 1000 * (many.cpu - few.cpu) / (MANY - FEW)
        whole = f"{MANY:,} calls in all: {many.cpu:.2f} s, {many.peak_mb:.0f} MB"
        yield Line(f"CPU a call: {client}", f"{each[client]:.3f} ms ({whole})")
    for peer, most in _MOST_OF_A_PEERS.items():
        cli, api = each[CLI] / each[peer], each[API] / each[peer]
        measured = f"{cli:.3g} by the CLI, {api:.3g} by the API"
        target = f"{most:.3g} or less"
        yield Line(f"voirdire's CPU a call over {peer}'s", measured, target, max(cli, api) <= most)


def throughput(bench: Bench) -> Iterator[Line]:
    """On the server's clock, from the first request to the last reply."""
    items, ideal = WIDE * WAVES, WAVES * SLOW_REPLY_SECONDS
    runs: dict[str, list[tuple[float, float]]] = {client: [] for client in (CLI, API, FLOOR, DSPY)}
    with serving(SLOW_REPLY_SECONDS) as server:
        for client in [*runs] * bench.repeats:
            cost, served = bench.judge(client, bench.pack(server, items, WIDE), server, items)
            runs[client].append((ideal / (served.last_reply - served.first_request), cost.wall))
    for client, found in runs.items():
        shares, walls = zip(*found, strict=True)
        share, what = median(shares), f"250 ms replies, concurrency {WIDE}: {client}"
        measured = (
            f"{share:.1%} of ideal ({min(shares):.1%} to {max(shares):.1%}; "
            f"the whole process: {median(walls):.1f} s)"
        )
        ours = client in (CLI, API)
        yield Line(what, measured, "95%", share >= 0.95) if ours else Line(what, measured)


def startup(bench: Bench) -> Iterator[Line]:
    def wall(*command: object) -> float:
        return typical(run(*command, cwd=pack) for _ in range(3 * bench.repeats)).wall

    with serving() as server:
        pack = bench.pack(server, FEW)
        yield under("`--help`", wall(VOIRDIRE, "--help"), 0.15, "s")
        for how, flags in (("early stopping", []), ("`--all-items`", ["--all-items"])):
            run(VOIRDIRE, "calibrate", *_PROFILE, *flags, cwd=pack)
            what = f"`verify`, {FEW} items, calibrated with {how}"
            yield under(what, wall(VOIRDIRE, "verify", *_PROFILE), 0.4, "s")
        floor = wall(PYTHON, "-c", _LIBRARIES)
        yield Line("importing the libraries that `verify` needs, and no more", f"{floor:.3g} s")


def scale(bench: Bench) -> Iterator[Line]:
    with serving() as server:
        small, _ = bench.judge(CLI, bench.pack(server, SMALL), server, SMALL)
        large, _ = bench.judge(CLI, pack := bench.pack(server, LARGE), server, LARGE)
        resumed, _ = bench.judge(CLI, pack, server, 0)
        (pack / ".voirdire" / "finished-support.json").unlink()
        reworked, _ = bench.judge(CLI, pack, server, 0)
    what = f"{LARGE:,} items of {PROMPT_CHARACTERS:,} characters"
    yield under(
        f"{what}: peak memory", max(c.peak_mb for c in (large, resumed, reworked)), 300, "MB"
    )
    ratio = large.wall / small.wall
    measured = f"{ratio:.1f} times ({large.wall:.1f} s against {small.wall:.1f} s)"
    yield Line(f"{what}: time over that of {SMALL:,}", measured, "10 or less", ratio <= 10)
    yield under(f"{what}: resuming the finished run", resumed.wall, 5, "s")
    yield Line(f"{what}: working through it again from the ledger", f"{reworked.wall:.3g} s")
