"""What a receipt vouches for, and what has changed since."""

from pathlib import Path

from pydantic import JsonValue

from voirdire.engine.engine import call_shape
from voirdire.files.config import Strict
from voirdire.files.storage import digest
from voirdire.judges.judge import Judge
from voirdire.judges.probing import probes_digest
from voirdire.judges.profile import Profile
from voirdire.models.routes import build_model


class ModelIdentity(Strict):
    model: str
    base_url: str | None
    address: str
    """Where it was served, which the environment may decide."""
    options: dict[str, JsonValue]
    """Everything that shapes its replies, as really sent."""
    digest: str | None
    """Of the weights, or of a `python:` judge's source."""
    version: str | None
    """As the server reported it with its replies."""


class JudgeBinding(Strict):
    """A judge's identity. The hashes are SHA-256."""

    prompt: str
    options: str
    grading: str
    """Labels, flags and whatever else turns a reply into a verdict."""
    models: dict[str, ModelIdentity]
    """By role."""
    probes: str | None = None
    """The wording and target of the probes that have a bar."""


def bind_judge(profile: Profile, judge: Judge, pack: Path) -> JudgeBinding:
    """A judge's identity: in full once it has been opened, else what needs no call or code."""
    models = {}
    for role, settings in judge.models.items():
        engine = judge.engines.get(role)
        model = engine.model if engine else build_model(settings, pack)
        versions = (answer.reply.version for answer in judge.answers.get(role, {}).values())
        models[role] = ModelIdentity.model_validate(
            {
                "model": settings.model,
                "base_url": settings.base_url,
                "address": model.address(),
                "options": call_shape(model),
                "digest": engine.digest if engine else model.stored_digest(),
                "version": next(filter(None, versions), None),
            }
        )
    return JudgeBinding(
        prompt=digest(judge.prompts),
        options=digest({role: identity.options for role, identity in models.items()}),
        grading=digest([profile.kind, profile.grading()]),
        models=models,
        probes=probes_digest(profile),
    )


def judge_changes(then: JudgeBinding, now: JudgeBinding, *, served: bool = True) -> list[str]:
    """What differs. A digest or version counts only if it is known now, and `served` is set."""
    changes = []
    if then.prompt != now.prompt:
        changes.append("the prompt changed")
    if then.grading != now.grading:
        changes.append("the labels, or how replies are graded, changed")
    if then.probes != now.probes:
        changes.append("the probes changed")
    if then.models.keys() != now.models.keys():
        return [*changes, f"the passes changed from {_join(then.models)} to {_join(now.models)}"]
    for role, old in then.models.items():
        unknown = {} if served else {"digest": None, "version": None}
        changes += _model_changes(old, now.models[role].model_copy(update=unknown))
    return list(dict.fromkeys(changes))


def _model_changes(old: ModelIdentity, new: ModelIdentity) -> list[str]:
    if old.model != new.model:
        return [f"the model changed from {old.model} to {new.model}"]
    changes = []
    # A digest names the weights wherever they are served; without one, only the address does.
    if old.base_url != new.base_url or (old.digest is None and old.address != new.address):
        changes.append(f"the model's address changed from {old.address} to {new.address}")
    if new.digest not in (None, old.digest):
        changes.append(f"the digest of {new.model} changed")
    if new.version not in (None, old.version):
        changes.append(f"the model's version changed from {old.version} to {new.version}")
    before, after = _flat(old.options), _flat(new.options)
    changes += [
        f"the option {name} changed from {before.get(name, 'unset')} to {after.get(name, 'unset')}"
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    ]
    return changes


def _flat(shape: dict[str, JsonValue]) -> dict[str, JsonValue]:
    options = shape.get("options")
    rest = {name: value for name, value in shape.items() if name != "options" and value is not None}
    return rest | (options if isinstance(options, dict) else {})


def _join(roles: dict[str, ModelIdentity]) -> str:
    return " and ".join(roles)
