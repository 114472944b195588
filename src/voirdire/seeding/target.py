"""The judge that a seeded suite is meant for, which decides its columns and labels."""

from pathlib import Path

from voirdire.errors import InputError
from voirdire.judges.label import LabelProfile, Labels
from voirdire.judges.pack import Pack
from voirdire.seeding.source import Form


def find_target(pack: Pack, name: str | None) -> tuple[str | None, LabelProfile | None]:
    """The named profile, or else the pack's only label profile, or else none."""
    if name is None:
        labelling = [n for n, given in pack.config.profiles.items() if given.get("kind") == "label"]
        if len(labelling) > 1:
            raise InputError(f"name the judge with --profile; choose from {', '.join(labelling)}")
        if not labelling:
            return None, None
        name = labelling[0]
    profile = pack.profile(name)
    if not isinstance(profile, LabelProfile) or not profile.flag:
        raise InputError(
            f"planted failures are for a `label` profile with a `flag`, which {name} is not"
        )
    return name, profile


def form_for(
    profile: LabelProfile | None,
    pack: Path,
    claim: str,
    evidence: str,
    expected: str | None,
    good: str | None,
    bad: str | None,
) -> Form:
    if profile is None:
        return _plain_form(claim, evidence, expected, good or "supported", bad or "unsupported")
    if expected not in (None, profile.columns.get("expected", "expected")):
        raise InputError(f"set it in the profile instead: columns: {{expected: {expected}}}")
    shown = profile.judge(pack).fields
    for role, name in (("claim", claim), ("evidence", evidence)):
        if shown and profile.names_of(name).isdisjoint(shown):
            raise InputError(
                f"the judge is shown {', '.join(shown)}, and not {name}. "
                f"Name the one that holds the {role} with --{role}"
            )
    read, flag = profile.reading.read, profile.flag
    try:
        passing = [read(good)] if good else [name for name in profile.labels if name not in flag]
        failing = read(bad or flag[0])
    except ValueError as error:
        raise InputError(f"--good or --bad: {error}") from None
    if failing not in flag or passing[0] in flag:
        raise InputError(
            f"--bad must be a label that is flagged ({', '.join(flag)}), and --good not"
        )
    return Form(
        claim, evidence, passing[0], failing, lambda label: read(label) in passing, profile.columns
    )


def _plain_form(claim: str, evidence: str, expected: str | None, good: str, bad: str) -> Form:
    labels = Labels([good], {})

    def is_good(label: object) -> bool:
        try:
            return bool(labels.read(label.rstrip(". ") if isinstance(label, str) else label))
        except ValueError:
            return False

    if is_good(bad):
        raise InputError("--good and --bad must differ")
    return Form(claim, evidence, good, bad, is_good, {"expected": expected} if expected else {})
