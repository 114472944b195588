"""A comparison as blocks."""

from voirdire.admission.comparison import Comparison
from voirdire.judges.cases import Judgement
from voirdire.judges.text import as_text
from voirdire.report.blocks import Block, Heading, Table, Text, counted
from voirdire.report.figures import show_failures, show_interval, show_usage

DISAGREEMENTS_ON_TERMINAL = 10


def comparison_blocks(result: Comparison, *, full: bool = True) -> list[Block]:
    a, b = result.a.profile, result.b.profile
    differing = result.disagreements
    listed = differing if full else differing[:DISAGREEMENTS_ON_TERMINAL]
    blocks: list[Block] = [
        Heading(f"{a} and {b} on {counted(result.items, 'item')} of {result.suite}", 1),
        Text(_finding(result)),
        Table(
            ["metric", a, b, f"{b} − {a}"],
            [
                [name, *map(show_interval, (m.a, m.b, m.difference))]
                for name, m in result.metrics.items()
            ],
        ),
        Text("Intervals are 95%, each on its own. Failures count against their judge.", "quiet"),
        Heading("Cost"),
        Table(
            ["profile", "usage", "seconds", "failures"],
            [
                [
                    s.profile,
                    show_usage(s.usage),
                    f"{s.usage.seconds:,.1f}",
                    show_failures(s.failures),
                ]
                for s in (result.a, result.b)
            ],
        ),
        Heading(f"They differ on {counted(len(differing), 'item')}"),
    ]
    if listed:
        rows = [[d.id, as_text(d.expected), _said(d.a, full), _said(d.b, full)] for d in listed]
        blocks.append(Table(["item", "expected", a, b], rows))
    return blocks


def _finding(result: Comparison) -> str:
    wins = {
        side.profile: [name for name, m in result.metrics.items() if m.better == side.profile]
        for side in (result.a, result.b)
    }
    found = [f"{name} is better on {', '.join(won)}." for name, won in wins.items() if won]
    return (
        " ".join(found)
        or "These items show no difference; the intervals say how large one could be."
    )


def _said(judgement: Judgement, with_reason: bool) -> str:
    said = f"no verdict ({judgement.failure})" if judgement.failure else as_text(judgement.verdict)
    return f"{said}: {judgement.reason}" if with_reason and judgement.reason else said
