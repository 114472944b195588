import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voirdire.cli import common, review_options

if TYPE_CHECKING:
    from voirdire.api.calibrate import Mode


@click.command("calibrate")
@common.profile_option
@common.pack_option
@common.model_option
@common.suite_option
@common.runs_option
@click.option(
    "--mode",
    type=click.Choice(["admission", "comparison-only"]),
    default="admission",
    help="comparison-only measures every item and vouches for nothing.",
)
@click.option("--all-items", is_flag=True, help="Judge every item; don't stop early.")
@click.option("--tune", is_flag=True, help="Use the items that `holdout` leaves for tuning.")
@click.option("--plan", "only_plan", is_flag=True, help="Say what it needs and costs; no call.")
@review_options.reviewer_options
@review_options.sampling_options
@common.concurrency_option
@common.max_calls_option
@common.fresh_option
@common.junit_option
@common.json_option
def command(
    profile: str | None,
    pack: Path,
    mode: "Mode",
    all_items: bool,
    tune: bool,
    only_plan: bool,
    max_calls: int | None,
    fresh: bool,
    junit: Path | None,
    as_json: bool,
    **overrides: Any,
) -> None:
    """Examine a judge on its suite, and write a receipt.

    Exits 0 if it is admitted or only compared, 1 if it failed, 3 if the evidence is inconclusive,
    and 2 on an error. Running it again resumes it.
    """
    from voirdire.api.calibrate import calibrate, plan
    from voirdire.api.receipts import write_junit
    from voirdire.report.blocks import Text, counted
    from voirdire.report.plan import plan_blocks
    from voirdire.report.receipt import receipt_blocks

    overrides = review_options.with_options(overrides)
    if only_plan:
        everything = all_items or mode == "comparison-only"
        planned = plan(profile, pack=pack, all_items=everything, tune=tune, **overrides)
        common.print_result(planned, plan_blocks(planned), as_json)
        return
    with common.stdout_reserved():
        result = calibrate(
            profile,
            pack=pack,
            mode=mode,
            all_items=all_items,
            tune=tune,
            fresh=fresh,
            max_calls=max_calls,
            **overrides,
        )
    if junit:
        write_junit(result.receipt, junit)
    if as_json:
        where = {"receipt": result.path, "report": result.report, "calls_made": result.calls_made}
        common.print_json(result.receipt.summary() | where)
    else:
        closing = (
            f"\n{result.status}, after {counted(result.calls_made, 'new call')}: {result.path}"
            f"\nTo read what it got wrong: {result.report}"
        )
        common.print_blocks([*receipt_blocks(result.receipt, full=False), Text(closing)])
    sys.exit(result.status.exit_code)
