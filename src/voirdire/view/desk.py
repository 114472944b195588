"""What the page knows of a pack. Nothing here calls a model or runs the pack's code."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from pathlib import Path
from typing import Any

from voirdire.admission.exam import set_exam
from voirdire.admission.history import history_path
from voirdire.admission.receipt import Receipt, parse_receipt, read_receipt_data
from voirdire.admission.store import receipts_folder
from voirdire.admission.verify import Verification, verify_exam
from voirdire.errors import InputError, VoirdireError
from voirdire.files.journal import read_journal
from voirdire.files.links import lies_within
from voirdire.files.storage import read_text
from voirdire.judges.pack import Pack
from voirdire.judges.profile import Profile
from voirdire.report.blocks import Text
from voirdire.report.html.calibration import calibration_page
from voirdire.report.html.page import Page, split_opening, to_html
from voirdire.report.review_receipt import research_os_blocks
from voirdire.review.receipts import parse_reviewer_receipt
from voirdire.view.labelling import Labelling

MAX_REPORT_BYTES = 2**28
_OTHER_REPORTS = (
    "calibration/comparisons/*/*.html",
    "calibration/probes/*/*.html",
    "gyms/*/results/*.html",
    "*.html",
    "*/*.html",
    "*/*/reading.html",
)
_OPENING = re.compile(
    r'<!doctype html>\n.*?<title>(.*?)</title><meta name="generator" content="voirdire">', re.S
)

FindProfile = Callable[[Pack, str], Profile]


@dataclass
class Standing:
    """One profile, as far as it could be read."""

    name: str
    history: list[dict[str, Any]]
    receipts: list[Path]
    profile: Profile | None = None
    verification: Verification | None = None
    problem: str | None = None
    """Why it couldn't be verified at all."""
    queues: dict[str, int] = field(default_factory=dict)
    """How many items wait to be labelled, if its suite can be."""


class Desk:
    def __init__(self, root: Path, find_profile: FindProfile) -> None:
        self.root, self._find_profile = root, find_profile
        self._open: dict[str, Labelling] = {}

    def standings(self) -> Iterator[Standing]:
        """The profiles in `voirdire.yaml`, then any others that have a receipt."""
        pack = Pack(self.root)
        examined = receipts_folder(self.root, "any").parent.glob("*/*.json")
        history = [*read_journal(history_path(self.root))]
        for name in dict.fromkeys(
            [*pack.config.profiles, *sorted(p.parent.name for p in examined)]
        ):
            standing = Standing(name, [past for past in history if past.get("profile") == name], [])
            try:
                self._fill(standing, pack)
            except VoirdireError as error:
                standing.problem = str(error)
            yield standing

    def _fill(self, standing: Standing, pack: Pack) -> None:
        name = standing.name
        standing.receipts = sorted(receipts_folder(self.root, name).glob("*.json"))
        standing.profile = profile = self._find_profile(pack, name)
        with suppress(InputError):
            labelling = self.labelling(name)
            standing.queues = {
                "unlabelled": len(labelling.unlabelled()),
                "disagreements": len(labelling.disagreements()),
            }
        standing.verification = verify_exam(set_exam(self.root, name, profile, all_items=True))

    def labelling(self, name: str, *, refresh: bool = True) -> Labelling:
        """The same one each time while the profile stays as it is, so that undo outlives a page."""
        if name in self._open and not refresh:
            return self._open[name]
        profile = self._find_profile(Pack(self.root), name)
        if (labelling := self._open.get(name)) and labelling.profile == profile:
            labelling.refresh()
        else:
            labelling = self._open[name] = Labelling(self.root, name, profile)
        return labelling

    def other_reports(self) -> Iterator[tuple[Path, str]]:
        """Comparisons, probes, gym runs, audits and studies, each with its title."""
        found = (path for pattern in _OTHER_REPORTS for path in sorted(self.root.glob(pattern)))
        for path in filter(self.holds, dict.fromkeys(found)):
            with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
                if opening := _OPENING.match(file.read(2000)):
                    yield path, unescape(opening[1])

    def holds(self, path: Path) -> bool:
        return path.is_file() and lies_within(path, self.root)

    def report(self, path: Path) -> str:
        """A page as it was written. A receipt's is drawn anew if that is missing or older."""
        if not self.holds(path):
            raise InputError(f"the pack holds no file {path.name}")
        page = path.with_suffix(".html")
        if self.holds(page) and page.stat().st_mtime >= path.stat().st_mtime:
            return read_text(page, max_bytes=MAX_REPORT_BYTES)
        data = read_receipt_data(path)
        read = parse_reviewer_receipt if "schema_version" in data else parse_receipt
        if not isinstance(receipt := read(data, path), Receipt):
            title, opening, tables = split_opening(research_os_blocks(receipt))
            return to_html(Page("Calibration", title, Text("unbound"), opening, [], None, tables))
        with suppress(InputError):
            profile = receipt.examined_profile()
            if self.holds(suite_path := profile.locate_suite(self.root).path):
                judge = profile.judge(self.root)
                suite = profile.read_suite(suite_path, judge.fields)
                if suite.digest == receipt.suite.digest:
                    return to_html(calibration_page(receipt, suite.items, judge))
        return to_html(calibration_page(receipt))
