"""The user's folder and the profiles in its `voirdire.yaml`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from voirdire.errors import InputError, suggest
from voirdire.files.config import Document, Strict, read_yaml, validate
from voirdire.files.storage import safe_name
from voirdire.judges.kinds import profile_class
from voirdire.judges.profile import Profile

CONFIG_NAME = "voirdire.yaml"


class Config(Strict):
    profiles: dict[str, dict[str, Any]] = Field(default_factory=dict)


class Pack:
    """A folder's profiles. Each is validated when it is asked for."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser()
        if not self.root.is_dir():
            raise InputError(f"the pack {self.root} is not a folder; `voirdire init` starts one")
        path = self.root / CONFIG_NAME
        self._document = read_yaml(path) if path.exists() else Document(path, {}, {})
        self.config = self._document.validate(Config, self._document.data)

    def profile(self, name: str, overrides: Mapping[str, Any] | None = None) -> Profile:
        """A profile, with any settings given for this one command in place of its own."""
        document, at = self._document, ("profiles", safe_name(name, "profile"))
        if name not in self.config.profiles:
            if not document.path.exists():
                raise InputError(f"there is no {document.path}; run `voirdire init`, or use --pack")
            hint = suggest(name, list(self.config.profiles))
            raise InputError(f"{document.path} has no profile {name!r}; {hint}")
        settings = self.config.profiles[name]
        try:
            record = profile_class(settings.get("kind"))
        except InputError as error:
            raise InputError(f"{document.path}: {document.line_of((*at, 'kind'))}{error}") from None
        return with_overrides(document.validate(record, settings, at), overrides or {})


def with_overrides(profile: Profile, overrides: Mapping[str, Any]) -> Profile:
    """`None` leaves a setting as it is, and `options` add to the profile's own."""
    given = {key: value for key, value in overrides.items() if value is not None}
    if "options" in given:
        given["options"] = {**profile.options, **given["options"]}
    if str(given.get("model")).startswith(("local/", "python:")):
        given["base_url"] = None  # it was the address of the model being replaced
    if not given:
        return profile
    return validate(type(profile), profile.model_dump(exclude_unset=True) | given, "the arguments")
