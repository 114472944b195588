import sys
from pathlib import Path
from typing import Any

import click

from voirdire.api.collector import stop_collecting
from voirdire.cli import common


@click.command("verify")
@common.profile_option
@common.pack_option
@common.suite_option
@click.option(
    "--require",
    type=click.Choice(["conditional_pass", "trusted_baseline"]),
    default="conditional_pass",
    help="The lowest status to accept.",
)
@click.option("--max-age", metavar="AGE", help="Such as 30d or 12h, from the oldest reply.")
@click.option("--live", is_flag=True, help="Also check the served model, and replay a few items.")
@common.junit_option
@common.json_option
def command(junit: Path | None, as_json: bool, **arguments: Any) -> None:
    """Check that a current receipt admits a judge.

    Exits 0 if one does, 3 if the receipt is current but inconclusive, 1 for any other problem
    with it, and 2 on an error. Without --live it makes no call and runs none of the pack's code.
    """
    if not arguments["live"]:
        stop_collecting()
    from voirdire.api.receipts import write_junit
    from voirdire.api.verify import verify
    from voirdire.report.safety import printable

    with common.stdout_reserved():
        result = verify(**arguments)
    if junit:
        write_junit(result, junit)
    status = result.receipt and result.receipt.status
    if as_json:
        keys = ("profile", "stale", "problems", "notes")
        head = {"verified": bool(result), "status": status, "receipt": result.path}
        common.print_json(head | {key: getattr(result, key) for key in keys})
    else:
        verdict = f"verified, {status} ({result.path})" if result else "NOT verified"
        lines = [f"{result.profile}: {verdict}", *result.problems, *result.notes]
        if result.stale or result.receipt is None:
            flag = common.pack_flag(arguments["pack"])
            # The ledger's replies are from before whatever a live check has found.
            flag += " --fresh" if result.drifted else ""
            lines.append(f"To examine it: voirdire calibrate --profile {result.profile}{flag}")
        click.echo(printable("\n  ".join(lines)))
    sys.exit(result.exit_code)
