"""The demo's two receipts, side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from voirdire.admission.receipt import Receipt
from voirdire.report.blocks import Block, Heading, Table, Text
from voirdire.report.figures import show_failures, show_figure
from voirdire.report.verdict import STATUS_TONES, outcome, reason, requirement


def demo_blocks(receipts: Mapping[Path, Receipt], pack: Path, pack_flag: str) -> list[Block]:
    both = list(receipts.values())
    last = both[-1].profile
    metrics = dict.fromkeys(name for receipt in both for name in receipt.metrics)
    rows: list[Sequence[str | Text]] = [
        ["model", *(str(r.settings["model"]).rpartition("/")[2] for r in both)],
        *([Text(name), *(_cell(r, name) for r in both)] for name in metrics),
        ["failures", *(show_failures(r.failures) for r in both)],
        ["status", *(Text(r.status, STATUS_TONES[r.status]) for r in both)],
    ]
    return [
        Heading(f"Two judges on {both[0].items} claims with known answers", 1),
        Table(["", *(r.profile for r in both)], rows),
        Text("Brackets are 95% intervals. A bar passes only when its interval clears it.", "quiet"),
        Heading("Verdicts"),
        Table((), [(r.profile, Text(reason(r), STATUS_TONES[r.status])) for r in both]),
        Heading("What to do next"),
        Text(f"1. Read what each judge got wrong, in its report (or: voirdire view{pack_flag}):"),
        *(Text(f"     {path.with_suffix('.html')}") for path in receipts),
        Text(f"2. Edit {last}'s model or prompt in {pack / 'voirdire.yaml'}, and examine it:"),
        Text(f"     voirdire calibrate --profile {last}{pack_flag}"),
        Text(f"3. Put your own items in {pack / 'claims.jsonl'}, and gate CI on:"),
        Text(f"     voirdire verify --profile {last}{pack_flag}"),
    ]


def _cell(receipt: Receipt, metric: str) -> Text:
    figure = show_figure(receipt.metrics.get(metric))
    bar = next((bar for bar in receipt.bars if bar.name == metric), None)
    if bar is None:
        return Text(figure)
    return Text(f"{figure}\n{requirement(bar)}: {outcome(bar).text}", outcome(bar).tone)
