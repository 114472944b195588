"""What a study's init, lock and run have done, as blocks."""

from collections.abc import Sequence
from pathlib import Path

from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, counted, show_time
from voirdire.study.lock import Amendment, Lock
from voirdire.study.plan import PLAN_FILE, Plan
from voirdire.study.plan_text import Difference, departures
from voirdire.study.run import RunSummary


def init_blocks(plan: Plan, folder: Path) -> list[Block]:
    return [
        Heading(f"Wrote {folder / PLAN_FILE}", 1),
        *departure_blocks(departures(plan)),
        Text(f"\nNext: voirdire study dry-run {folder}, then voirdire study lock {folder}"),
    ]


def lock_blocks(lock: Lock) -> list[Block]:
    return [
        Text(
            f"Locked on {lock.locked_at:%Y-%m-%d at %H:%M} UTC. To register it, publish its hash:"
        ),
        Text(lock.digest),
        *amendment_blocks(lock.amendments),
    ]


def run_blocks(summary: RunSummary, folder: Path) -> list[Block]:
    made = f"{counted(summary.generated, 'new generation')} in {summary.seconds:,.0f} s."
    blocks: list[Block] = [Text(made)]
    if summary.submitted:
        blocks = [Table(["job", "submitted as"], list(summary.submitted.items()))]
    if summary.failures:
        failed = f"{counted(summary.failures, 'prompt')} got no reply, so their targets drop out."
        blocks.append(Text(failed, "unsure"))
    if summary.unreadable:
        unreadable = Text("As it stands, this study can't be read:", "bad")
        return [*blocks, unreadable, Bullets(summary.unreadable)]
    if summary.remaining:
        remaining = counted(summary.remaining, "generation")
        return [*blocks, Text(f"{remaining} to go. For the hours: voirdire study dry-run {folder}")]
    return [*blocks, Text(f"Finished. Next: voirdire study read {folder}", "good")]


def departure_blocks(found: Sequence[Difference]) -> list[Block]:
    if not found:
        return [Text("Every setting is the registered one.")]
    return [Heading("Departures from the registered settings"), Bullets(list(map(str, found)))]


def amendment_blocks(amendments: Sequence[Amendment]) -> list[Block]:
    rows: list[list[str | Text]] = [
        [
            show_time(amendment.at),
            Text(f"after the first generation ({amendment.generations:,} made)", "unsure")
            if amendment.generations
            else "before the first generation",
            amendment.reason,
            "; ".join(map(str, amendment.changes)) or "locked anew; the earlier lock is missing",
        ]
        for amendment in amendments
    ]
    return [Heading("Amendments"), Table(["at", "when", "reason", "change"], rows)] if rows else []
