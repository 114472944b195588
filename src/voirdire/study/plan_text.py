"""A plan as commented YAML, and how one plan differs from another."""

import json
from collections.abc import Iterator
from typing import Any

import yaml
from pydantic import BaseModel, JsonValue

from voirdire.files.config import Strict
from voirdire.study.plan import Corpus, Plan

_HEADER = """\
# A voirdire study. Edit it, try it with `voirdire study dry-run`, then freeze it with
# `voirdire study lock`. A value that isn't the registered one is marked DEPARTS.
"""


class Difference(Strict):
    """One setting with two values."""

    setting: str
    old: JsonValue
    new: JsonValue

    def __str__(self) -> str:
        return f"{self.setting}: {json.dumps(self.old)} -> {json.dumps(self.new)}"


def differences(old: dict[str, Any], new: dict[str, Any], at: str = "") -> list[Difference]:
    """Where two nested mappings differ."""
    found = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += differences(before, after, f"{at}{key}.")
        elif before != after:
            found.append(Difference(setting=f"{at}{key}", old=before, new=after))
    return found


def settings_of(plan: Plan) -> dict[str, Any]:
    """A plan's values, less the corpora's paths: a corpus is known by its rows."""
    return plan.model_dump(mode="json", exclude={"corpora": {"__all__": {"file"}}})


def departures(plan: Plan) -> list[Difference]:
    """Each setting that isn't the registered one, which is given as the old value."""
    registered = Plan(corpora=dict.fromkeys(plan.corpora, Corpus()))
    return differences(settings_of(registered), settings_of(plan))


def plan_text(plan: Plan) -> str:
    registered = {departure.setting: departure.old for departure in departures(plan)}
    return _HEADER + "".join(f"{line}\n" for line in _lines(plan, (), registered))


def _lines(
    section: BaseModel | dict[str, Any], at: tuple[str, ...], registered: dict[str, JsonValue]
) -> Iterator[str]:
    indent = "  " * len(at)
    for key, value in dict(section).items():
        field = type(section).model_fields[key] if isinstance(section, BaseModel) else None
        if isinstance(value, BaseModel) or (key == "corpora" and not at):
            yield from [] if at else [""]
            yield f"{indent}{_scalar(key)}:"
            yield from _lines(value, (*at, key), registered)
            continue
        if field and field.description:
            yield f"{indent}# {field.description}"
        setting = ".".join((*at, key))
        mark = ""
        if setting in registered:
            mark = f"  # DEPARTS from the registered {_scalar(registered[setting])}".replace(
                "'", ""
            )
        yield f"{indent}{key}: {_scalar(value)}{mark}"


def _scalar(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=2**20, allow_unicode=True)[1:-2]
