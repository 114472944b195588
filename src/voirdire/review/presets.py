"""From a name and a command's flags to a reviewer's settings."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, JsonValue, field_validator

from voirdire.admission.receipt import ReceiptError, read_receipt_data
from voirdire.admission.store import receipts_folder
from voirdire.errors import InputError, suggest
from voirdire.files.config import Strict, read_yaml, validate
from voirdire.files.storage import safe_name
from voirdire.judges.pack import Pack, with_overrides
from voirdire.judges.review.profile import BUNDLED_SUITES, Mode, ReviewProfile, checked_options
from voirdire.review.pack import RESEARCH_FILE
from voirdire.review.research_os import parse_research_os_receipt

MODEL_VARIABLE = "OLLAMA_INTERN_MODEL"

_RESEARCH_OS_WINDOW = 10
"""It calibrates with this window, whatever the preset."""
_PASS_MODELS = ("general_model", "critic_model")
_SHAPING = ("model", *_PASS_MODELS, "mode", "review_window", "options")


class Preset(Strict):
    """An entry of `review_profiles` in `research.yaml`."""

    mode: Mode = "two_pass"
    general_model: str | None = None
    critic_model: str | None = None
    review_window: int | None = Field(default=None, gt=0)
    reviewer_options: dict[str, JsonValue] | None = None
    status: Literal["calibrated_baseline", "experimental", "deprecated"] = "experimental"
    """The pack's own remark. Only a receipt earns trust."""
    notes: str | None = None
    reference: bool | None = None
    """By default, true of the presets that have a built-in's name."""
    base_url: str | None = None

    @field_validator("reviewer_options")
    @classmethod
    def _check_options(cls, options: dict[str, JsonValue] | None) -> dict[str, JsonValue]:
        return checked_options(options or {})


class _Presets(Strict, extra="ignore"):
    review_profiles: dict[str, Any] | None = None


_HERMES = {"general_model": "hermes3:8b", "critic_model": "hermes3:8b"}
BUILT_IN: dict[str, dict[str, Any]] = {
    "hermes-two-pass": {**_HERMES, "review_window": 10, "status": "calibrated_baseline"},
    "hermes-two-pass-deterministic": {
        **_HERMES,
        "review_window": 30,
        "reviewer_options": {"temperature": 0, "seed": 7},
    },
}


class Reviewers:
    """The reviewers that a pack names: in `voirdire.yaml`, in `research.yaml` or built in."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._presets = BUILT_IN
        self._document = None
        if (path := pack.root / RESEARCH_FILE).exists():
            self._document = document = read_yaml(path)
            own = document.validate(_Presets, document.data).review_profiles
            self._presets = BUILT_IN if own is None else own

    @property
    def names(self) -> list[str]:
        profiles = self._pack.config.profiles
        own = [name for name, settings in profiles.items() if settings.get("kind") == "review"]
        return list(dict.fromkeys([*own, *self._presets]))

    def declared(self, name: str, flags: Mapping[str, Any]) -> ReviewProfile:
        """The reviewer that the pack gives this name, with the flags on top."""
        if name not in self.names:
            raise InputError(f"there is no preset {name!r}; {suggest(name, self.names)}")
        if name in self._pack.config.profiles:
            profile = self._pack.profile(name)
            if not isinstance(profile, ReviewProfile):
                raise InputError(f"{name} is a {profile.kind} judge in voirdire.yaml; rename one")
            return with_flags(profile, flags)
        if self._document:
            preset = self._document.validate(Preset, self._presets[name], ("review_profiles", name))
        else:
            preset = Preset.model_validate(self._presets[name])
        settings = preset.model_dump(exclude={"status", "notes"}, exclude_none=True)
        settings["options"] = settings.pop("reviewer_options", {})
        settings.setdefault("reference", name in BUILT_IN)
        return with_flags(validate(ReviewProfile, settings, f"the preset {name}"), flags)

    def find(self, name: str, flags: Mapping[str, Any]) -> ReviewProfile:
        """A declared reviewer; else the one that the flags describe, or last described."""
        if name in self.names:
            return self.declared(name, flags)
        described = any(flags.get(key) not in (None, {}) for key in (*_SHAPING, "two_pass"))
        recalled = None if described else self.calibrated(name)
        return with_flags(recalled or ReviewProfile(), flags)

    def to_examine(
        self, name: str | None, flags: Mapping[str, Any], *, described: bool
    ) -> tuple[str, ReviewProfile] | None:
        """The reviewer that a command means, if it means one. `described` says that it must."""
        profiles = self._pack.config.profiles
        if name is None and len(profiles) == 1 and next(iter(profiles)) in self.names:
            name = next(iter(profiles))
        alone = not profiles and not (self._pack.root / "gyms").is_dir()
        meant = described or flags.get("suite") in BUNDLED_SUITES or (alone and flags.get("model"))
        if name is None:
            name = default_name(flags) if meant or (alone and self._document) else None
        elif not (meant or name in self.names or self.calibrated(name)):
            if alone and self._document:
                raise InputError(
                    f"{self._document.path} has no preset {name!r}; {suggest(name, self.names)} "
                    "(or describe a new reviewer with --model)"
                )
            return None
        return (safe_name(name, "profile"), self.find(name, flags)) if name else None

    def calibrated(self, name: str) -> ReviewProfile | None:
        """The reviewer in a profile's receipt, for one that only flags have ever described."""
        folder = receipts_folder(self._pack.root, name)
        bundled = [folder / f"{suite}.json" for suite in BUNDLED_SUITES]
        theirs = None
        for path in filter(os.path.exists, [*bundled, *sorted(folder.glob("*.json"))]):
            try:
                data = read_receipt_data(path)
            except ReceiptError:
                continue  # calibrating again is one way to mend it
            if data.get("kind") == "review" and isinstance(stored := data.get("settings"), dict):
                keys = (*_SHAPING, "suite") if path not in bundled else _SHAPING
                return validate(ReviewProfile, {k: stored[k] for k in keys if k in stored}, path)
            if "format_version" not in data:
                with suppress(ReceiptError):
                    theirs = theirs or _research_os_reviewer(data, path)
        return theirs


def _research_os_reviewer(data: dict[str, Any], path: Path) -> ReviewProfile:
    """The reviewer that research-os examined. As there, the environment may name another model."""
    receipt = parse_research_os_receipt(data, path)
    settings = {
        "model": os.environ.get(MODEL_VARIABLE) or receipt.model,
        "mode": "two_pass" if receipt.architecture == "two-pass" else "general",
        "review_window": _RESEARCH_OS_WINDOW,
        "options": receipt.reviewer_options,
    }
    return validate(ReviewProfile, settings, path)


def with_flags(profile: ReviewProfile, flags: Mapping[str, Any]) -> ReviewProfile:
    """A pass's own model beats `model`; flags beat the profile, which beats the environment."""
    given = {key: value for key, value in flags.items() if value is not None}
    if "two_pass" in given:
        given["mode"] = "two_pass" if given.pop("two_pass") else "general"
    if "model" in given:
        profile = profile.model_copy(update=dict.fromkeys(_PASS_MODELS))
    elif "model" not in profile.model_fields_set:
        named = (given.get(key) or getattr(profile, key) for key in _PASS_MODELS)
        given["model"] = os.environ.get(MODEL_VARIABLE) or next(filter(None, named), None)
    result = with_overrides(profile, given)
    assert isinstance(result, ReviewProfile)
    if "critic_model" in given and result.mode == "general":
        raise InputError("a single pass has no critic; add --two-pass, or drop --critic-model")
    return result


def default_name(flags: Mapping[str, Any]) -> str:
    """`hermes3:8b` with two passes is `hermes-two-pass`."""
    profile = with_flags(ReviewProfile(), flags)
    model = profile.model_names[0]
    stem = model.rpartition(":")[2] if model.startswith("python:") else model.rpartition("/")[2]
    stem = re.sub(r"[^a-z0-9._-]+", "-", stem.partition(":")[0].lower())
    return f"{stem.rstrip('0123456789._-').lstrip('._-')[:48] or 'model'}-{profile.architecture}"
