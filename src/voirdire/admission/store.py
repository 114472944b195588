"""Where a pack keeps its receipts."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from voirdire.admission.receipt import Receipt, ReceiptError, SuiteBinding, read_receipt_data
from voirdire.files.storage import digest, safe_name

PARTIAL = ".partial.json"


def receipts_folder(pack: Path, profile: str) -> Path:
    return pack / "calibration" / "reviewer-profiles" / safe_name(profile, "profile")


def receipt_path(pack: Path, profile: str, suite: SuiteBinding) -> Path:
    """`<suite>.json`, with a short hash added if another suite's file already has that name."""
    folder, ending = (
        receipts_folder(pack, profile),
        ".tune.json" if suite.split == "tune" else ".json",
    )
    plain = folder / f"{suite.name}{ending}"
    hashed = folder / f"{suite.name}-{digest(suite.source)[:6]}{ending}"
    held = _stored(plain).get("suite")
    if not isinstance(held, dict) or held.get("source") == suite.source:
        return hashed if hashed.exists() else plain
    taken = held.get("digest") != suite.digest and (pack / str(held.get("source"))).exists()
    return hashed if taken or hashed.exists() else plain


def path_to_save(pack: Path, receipt: Receipt) -> Path:
    """Where a new receipt goes. One cut short, or of one run, never replaces a fuller one."""
    path = receipt_path(pack, receipt.profile, receipt.suite)
    standing, new = _stored(path), receipt.summary()
    if not standing or standing.get("stop") == "max_calls":
        return path
    settings = standing.get("settings")
    same = all(standing.get(key) == new[key] for key in ("judge", "suite")) and all(
        isinstance(settings, dict) and settings.get(name) == receipt.settings.get(name)
        for name in receipt.examined_profile().examined_settings
    )
    aggregate = standing.get("receipt_kind") == "aggregate" or (same and standing.get("runs") != 1)
    thinner = receipt.cut_short or (aggregate and receipt.runs == 1)
    return path.with_suffix(PARTIAL) if thinner else path


def _stored(path: Path) -> dict[str, Any]:
    with suppress(ReceiptError):
        return read_receipt_data(path, cases=False) if path.exists() else {}
    return {}
