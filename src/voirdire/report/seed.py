"""What `seed` planted, as blocks."""

from voirdire.report.blocks import Block, Heading, Table, Text, counted, show_counts
from voirdire.seeding.planting import Seeding


def seeding_blocks(result: Seeding) -> list[Block]:
    rows = [
        (name, f"{count.planted:,}", show_counts(count.skipped))
        for name, count in result.faults.items()
    ]
    blocks: list[Block] = [
        Heading(f"{counted(result.planted, 'fault')} in {counted(result.originals, 'good item')}"),
        Table(["fault", "planted", "skipped"], rows),
    ]
    if result.left_out:
        labels = ", ".join(
            f"{count:,} {label!r}" for label, count in [*result.left_out.items()][:10]
        )
        blocks.append(Text(f"Left out, as not labelled good: {labels}."))
    if result.written_by_the_judge:
        caution = (
            "The judge's own model chose which rewrites to keep, so its recall will flatter it."
        )
        blocks.append(Text(caution, "unsure"))
    advice = "Read a sample before you rely on it. Real failures are often harder to catch."
    return [*blocks, Text(advice, "quiet")]
