"""From a profile's name and a command's arguments to the profile to use."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from pydantic import JsonValue

from voirdire.errors import InputError
from voirdire.judges.pack import Pack
from voirdire.judges.profile import Profile

_REVIEWER_FLAGS = ("two_pass", "general_model", "critic_model", "review_window")


class Overrides(TypedDict, total=False):
    """Settings for one command, in place of the profile's own. `None` changes nothing."""

    model: str | None
    suite: str | Path | None
    """Relative to the pack, or else to the current folder."""
    runs: int | None
    concurrency: int | None
    options: Mapping[str, JsonValue] | None
    """Added to the profile's own."""
    two_pass: bool | None
    """This and the rest are a reviewer's."""
    general_model: str | None
    critic_model: str | None
    review_window: int | None


def find_profile(pack: Pack, name: str | None, overrides: Overrides) -> tuple[str, Profile]:
    """With no name, a pack's only profile is meant."""
    given: dict[str, Any] = dict(overrides)
    if suite := overrides.get("suite"):
        here = not (pack.root / suite).exists() and Path(suite).exists()
        given["suite"] = str(Path(suite).absolute() if here else suite)
    if name is None and len(pack.config.profiles) == 1 and not any(given.values()):
        [name] = pack.config.profiles  # which spares most commands the import of the reviewer
    if reviewer := _find_reviewer(pack, name, given):
        return reviewer
    if name is None:
        names = list(pack.config.profiles)
        if len(names) != 1:
            known = f"choose from {', '.join(names)}" if names else "`voirdire init` writes one"
            raise InputError(f"name a profile with --profile; {known}")
        name = names[0]
    if name not in pack.config.profiles and (pack.root / "gyms").is_dir():
        from voirdire.gym.folder import assessor_profile

        if assessor := assessor_profile(pack.root, name, given):
            return name, assessor
    return name, pack.profile(name, given)


def _find_reviewer(
    pack: Pack, name: str | None, given: dict[str, Any]
) -> tuple[str, Profile] | None:
    """A reviewer needs no entry in `voirdire.yaml`: a preset or the flags may describe it."""
    own_flags = [key for key in _REVIEWER_FLAGS if given.get(key) is not None]
    kind = pack.config.profiles.get(name or "", {}).get("kind", "review")
    if kind != "review":
        if own_flags:
            raise InputError(f"{own_flags[0]} is for a reviewer, and {name} is a {kind} judge")
        return None
    from voirdire.review.presets import Reviewers

    return Reviewers(pack).to_examine(name, given, described=bool(own_flags))
