"""The pages that the server draws: the pack's overview, and the frame for labelling."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from voirdire.admission.figures import Status
from voirdire.report.blocks import Bullets, Table, Text, counted, with_interval
from voirdire.report.html.assessment import status_word
from voirdire.report.html.document import ASSETS, document, masthead
from voirdire.report.html.markup import Content, badge, prose, render_blocks, tag
from voirdire.report.verdict import reason
from voirdire.view.desk import Desk, Standing

ATTEMPTS_SHOWN = 50
METRICS_SHOWN = 3
_OWN = Path(__file__).parent / "assets"
VIEW_ASSETS = [ASSETS / "base.css", _OWN / "view.css", ASSETS / "dom.js", _OWN / "labelling.js"]

Link = Callable[[Path], str]


def _page(title: str, where: str, content: Content, links: Content = None) -> str:
    body = [masthead(where, links), tag("main", content)]
    return "".join(document(title, body, VIEW_ASSETS, connects=True))


def _title(text: str) -> Markup:
    return tag("div", tag("h1", text), class_="title")


def problem_page(message: str) -> str:
    return _page(
        "voirdire", "", [_title("This can't be shown"), tag("pre", message, class_="notice")]
    )


def labelling_page(name: str) -> str:
    back = tag("a", "All profiles", href="../")
    return _page(
        f"Labels of {name}",
        "Labels",
        [_title(name), tag("div", tag("p", "Reading the suite…", class_="quiet"), id="labelling")],
        back,
    )


def overview_page(desk: Desk, link: Link) -> str:
    profiles = [_profile(standing, link) for standing in desk.standings()]
    others = [
        tag("li", tag("a", title, href=link(path)), tag("small", str(path.relative_to(desk.root))))
        for path, title in desk.other_reports()
    ]
    name = desk.root.resolve().name
    content = [
        _title(name),
        tag("h2", "Profiles"),
        profiles or tag("p", prose("There are none yet. `voirdire init` writes one.")),
        others and [tag("h2", "Other reports"), tag("ul", others, class_="card reports")],
    ]
    return _page(f"{name}: voirdire", "Pack", content)


def _profile(standing: Standing, link: Link) -> Markup:
    profile = standing.profile
    about = profile and " · ".join(filter(None, [profile.kind, profile.model, profile.suite]))
    actions = [tag("a", f"Report on {path.stem}", href=link(path)) for path in standing.receipts]
    if queues := standing.queues:
        waiting = f"{queues['unlabelled']:,} unlabelled, "
        waiting += counted(queues["disagreements"], "disagreement")
        actions.append(tag("a", f"Labels: {waiting}", href=f"labels/{quote(standing.name)}"))
    return tag(
        "article",
        tag("div", tag("h3", standing.name), map(badge, _badges(standing)), class_="heading"),
        tag("small", about),
        _explanation(standing),
        tag("div", actions, class_="actions"),
        _history(standing.history),
        class_="card profile",
    )


def _badges(standing: Standing) -> Iterator[Text]:
    verification = standing.verification
    if verification is None:
        yield Text("needs labels" if standing.queues.get("unlabelled") else "unchecked", "unsure")
    elif verification.receipt is None:
        yield Text("invalid receipt", "bad") if verification.path.exists() else Text("no receipt")
    elif verification.stale:
        yield Text("stale", "unsure")
        yield Text(f"last result: {status_word(verification.receipt.status).text}", "quiet")
    else:
        yield status_word(verification.receipt.status)
        overruled = verification.receipt.status.admitted and not verification
        yield Text("not verified", "bad") if overruled else Text("current", "quiet")


def _explanation(standing: Standing) -> Content:
    verification = standing.verification
    if verification is None:
        if missing := standing.queues.get("unlabelled"):
            return tag("p", f"It can be examined once it has {counted(missing, 'more label')}.")
        return tag("pre", standing.problem, class_="notice")
    problems = verification.problems if verification.path.exists() else []
    changes = [one.removeprefix("stale: ") for one in problems if not one.startswith("its status")]
    if verification.receipt and not changes:
        return tag("p", prose(reason(verification.receipt)))
    command = f"To examine it: `voirdire calibrate --profile {standing.name}`"
    return [render_blocks([Bullets(changes)]), tag("p", prose(command))]


def _history(attempts: Sequence[dict[str, Any]]) -> Content:
    rows = []
    for attempt in attempts[::-1][:ATTEMPTS_SHOWN]:
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # a damaged line
            rows.append(_attempt(attempt))
    if not rows:
        return None
    table = Table(["when", "suite", "status", "items", "figures"], rows)
    summary = tag("summary", f"History: {counted(len(attempts), 'result')}")
    return tag("details", summary, render_blocks([table]))


def _attempt(attempt: dict[str, Any]) -> list[str | Text]:
    figures = [f"{name} {with_interval(*ends)}" for name, ends in attempt["metrics"].items()]
    split = "" if attempt["split"] == "whole" else f" ({attempt['split']})"
    return [
        f"{datetime.fromisoformat(attempt['at']).astimezone():%Y-%m-%d %H:%M}",
        f"{attempt['suite']}{split}",
        status_word(Status(attempt["status"])),
        f"{attempt['items']:,}",
        ", ".join(figures[:METRICS_SHOWN]),
    ]
