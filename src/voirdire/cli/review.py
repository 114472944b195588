import sys
from pathlib import Path
from typing import Any

import click

from voirdire.cli import common, review_options


@click.command("review")
@click.argument("section")
@common.pack_option
@click.option("--preset", metavar="NAME", help="The settings; by default those of the profile.")
@click.option("--profile", default="default", metavar="NAME", help="The name to keep it under.")
@click.option("--model", metavar="MODEL", help="The model for both passes.")
@review_options.reviewer_options
@review_options.sampling_options
@click.option("--heuristic-only", is_flag=True, help="Run the structural checks and no model.")
@click.option("--triaged-only", is_flag=True, help="Review only the claims that triage selected.")
@common.concurrency_option
@common.fresh_option
@common.json_option
def command(section: str, pack: Path, as_json: bool, **arguments: Any) -> None:
    """Review the claims in a section of a research pack.

    Exits 0 if every claim was reviewed, 3 if some window failed, 1 if the promoted profile's
    receipt no longer holds, and 2 on an error. An unreviewed claim is never accepted.
    """
    from voirdire.api.review import review_claims
    from voirdire.report.blocks import Text, counted
    from voirdire.report.review import review_blocks
    from voirdire.report.safety import printable
    from voirdire.review.reviewing import RETRY_ADVICE

    with common.stdout_reserved():
        result = review_claims(section, pack=pack, **review_options.with_options(arguments))
    review = result.review
    if as_json:
        where = {"path": result.path, "canonical": result.canonical, "withheld": result.withheld}
        common.print_json(review.as_json() | where | {"calls_made": result.calls_made})
    else:
        closing = [f"\nWritten after {counted(result.calls_made, 'new call')}: {result.path}"]
        if review.promoted_to_reviewed:
            closing.append(f"Every claim is accepted, so {section} is now reviewed.")
        elif result.canonical:
            closing.append("It is the section's review.")
        elif result.exit_code == 0:
            closing.append(
                f"To make it the section's review: voirdire review-promote {section} "
                f"--profile {review.profile}{common.pack_flag(pack)}"
            )
        common.print_blocks([*review_blocks(review, full=False), *map(Text, closing)])
    if result.withheld:
        problem = f"the section's review is unchanged: {'; '.join(result.withheld)}"
        click.echo(f"voirdire: {printable(problem)}", err=True)
    if not review.complete:
        failed = f"{review.windows_failed} of {review.windows_total} windows failed"
        click.echo(f"voirdire: {failed}; their claims aren't accepted. {RETRY_ADVICE}", err=True)
    sys.exit(result.exit_code)
