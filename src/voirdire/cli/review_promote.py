from pathlib import Path

import click

from voirdire.cli import common

_SUMMARY = "For the summary, in place of the receipt's figures."


@click.command("review-promote")
@click.argument("section")
@click.option("--profile", required=True, metavar="NAME", help="The review to promote.")
@common.pack_option
@click.option("--reason", help="Why, in 8 characters or more.")
@click.option(
    "--bump-section-status", is_flag=True, help="Move an all-accepted gated section to reviewed."
)
@click.option("--calibration-fixture", "fixture", help=_SUMMARY)
@click.option("--good-fp", "good_false_positive_rate", help=_SUMMARY)
@click.option("--any-flag-recall", "bad_any_flag_recall", help=_SUMMARY)
@click.option("--strict-cat-recall", "strict_category_recall", help=_SUMMARY)
@click.option("--unsupported-recall", "unsupported_claim_recall", help=_SUMMARY)
@click.option("--calibration-notes", "notes", help=_SUMMARY)
@common.json_option
def command(
    section: str,
    profile: str,
    pack: Path,
    reason: str | None,
    bump_section_status: bool,
    as_json: bool,
    **figures: str | None,
) -> None:
    """Make a profile's review the section's own.

    The profile's receipt is always checked. Exits 1 if it is failed, comparison-only or stale, or
    the review is incomplete or out of date; 3 if it is inconclusive; and 2 on an error.
    """
    from voirdire.api.review import promote_review
    from voirdire.report.blocks import Text
    from voirdire.report.review import promotion_blocks
    from voirdire.review.records import CalibrationSummary

    given = any(figure is not None for figure in figures.values())
    result = promote_review(
        section,
        profile,
        pack=pack,
        reason=reason,
        bump_section_status=bump_section_status,
        summary=CalibrationSummary(**figures) if given else None,
    )
    if as_json:
        moved = {"section_reviewed": result.section_reviewed}
        common.print_json(result.promotion.model_dump(mode="json") | moved)
        return
    blocks = promotion_blocks(section, result.promotion)
    if result.section_reviewed:
        blocks.append(Text(f"{section} is now reviewed."))
    elif bump_section_status:
        blocks.append(
            Text("Its status stays: only a gated section with all claims accepted moves.")
        )
    common.print_blocks(blocks)
