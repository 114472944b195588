"""Asking a judge about changed items, and keeping its answers with the plain judgement."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from voirdire.errors import InputError, suggest
from voirdire.files.storage import digest
from voirdire.judges.cases import Judgement
from voirdire.judges.judge import Exchange, Judge
from voirdire.judges.probes import ORDER, REPEAT, USUALLY_JUDGED, WORDING, reordered, reworded
from voirdire.judges.profile import Profile
from voirdire.judges.prompted import PromptedProfile
from voirdire.suites.items import ROLES, Item

Fields = Mapping[str, Any]


class Prober:
    """Runs a profile's probes through its own judge, and so through the same ledger."""

    def __init__(self, profile: PromptedProfile, judge: Judge) -> None:
        self._profile = profile
        self._judge = judge
        probes = profile.active_probes()
        self._rewordings = [probe for probe in probes if probe in WORDING]
        self._swaps = ORDER in probes and profile.asks_both_orders
        self._reorders = ORDER in probes and not profile.asks_both_orders

    @classmethod
    def of(cls, profile: Profile, judge: Judge) -> "Prober | None":
        if isinstance(profile, PromptedProfile) and profile.active_probes():
            return cls(profile, judge)
        return None

    def unprobed(self, item: Item) -> tuple[str, ...]:
        """The probes that can't change this item. Refuses one that can't be probed at all."""
        for name in self._judged(item.fields) if self._rewordings else ():
            if not isinstance(item.fields.get(name), str):
                raise InputError(f"{item.where}: {name} is no text to probe (see `probe_field`)")
        return (ORDER,) if self._reorders and not self._reordered(item.fields) else ()

    def planned(self, items: Sequence[Item]) -> list[Item]:
        """Everything that one run asks about: each item, its repetition and its changes."""
        return [asked for item in items for asked in (item, item, *self._changed(item).values())]

    async def judge(self, items: Sequence[Item], runs: int) -> dict[str, list[Judgement]]:
        """As `Judge.judge`, with each probe's judgement among the parts of the plain one."""
        plain = await self._judge.judge(items, 2 * runs)
        changed = {
            item.id: self._changed(item, plain[item.id][0].verdict)
            for item in items
            if item.id in plain
        }
        asked = [variant for variants in changed.values() for variant in variants.values()]
        answered = await self._judge.judge(asked, runs)
        judged = {}
        for item_id, variants in changed.items():
            if all(variant.id in answered for variant in variants.values()):
                probed = {probe: answered[variant.id] for probe, variant in variants.items()}
                probed[REPEAT] = plain[item_id][runs:]
                judged[item_id] = [
                    self._joined(plain[item_id][run], {p: own[run] for p, own in probed.items()})
                    for run in range(runs)
                ]
        return judged

    def exchanges(self, item: Item, judged: Sequence[Judgement]) -> dict[str, Sequence[Exchange]]:
        """The calls behind an item's judgements, by probe, with the plain ones unnamed."""
        runs, calls = len(judged), self._judge.exchanges
        variants = self._changed(item, judged[0].verdict).items()
        return {"": calls(item, 2 * runs)} | {probe: calls(one, runs) for probe, one in variants}

    def _changed(self, item: Item, verdict: Any = None) -> dict[str, Item]:
        """The item under each probe that applies. A rewording pushes against `verdict`."""
        changed = {}
        if self._reorders and (moved := self._reordered(item.fields)):
            changed[ORDER] = self._with(item, ORDER, moved)
        for probe in self._rewordings:
            name = self._profile.underdog(self._judged(item.fields), verdict)
            text = reworded(probe, item.fields[name], self._profile.plea(verdict))
            changed[probe] = self._with(item, probe, {name: text})
        return changed

    def _joined(self, plain: Judgement, probed: dict[str, Judgement]) -> Judgement:
        if self._swaps and isinstance(plain.verdict, list):
            probed[ORDER] = Judgement(plain.verdict[::-1])
        # A reason is worth its room in a receipt only where the verdict differs.
        parts = {
            probe: part
            if part.failure or part.verdict != plain.verdict
            else replace(part, reason="")
            for probe, part in probed.items()
        }
        return replace(plain, parts={**(plain.parts or {}), **parts})

    def _with(self, item: Item, probe: str, values: Fields) -> Item:
        names_of = self._profile.names_of
        changes = {alias: value for name, value in values.items() for alias in names_of(name)}
        fields = {name: changes.get(name, value) for name, value in item.fields.items()}
        return replace(item, id=f"{probe} {item.id}", fields=fields)

    def _shown(self, fields: Fields) -> list[str]:
        roles = {name for role in ROLES for name in self._profile.names_of(role)}
        return [*self._judge.fields] or [name for name in fields if name not in roles]

    def _judged(self, fields: Fields) -> Sequence[str]:
        """The fields under judgement, as opposed to the context that they are judged against."""
        shown, given = self._shown(fields), self._profile.judged_fields()
        for name in given:
            if self._profile.names_of(name).isdisjoint(shown):
                raise InputError(f"the judge isn't shown {name!r} to probe; {suggest(name, shown)}")
        usual = [name for name in shown if name.lower() in USUALLY_JUDGED]
        if not given and len(guess := usual or shown) != 1:
            raise InputError(
                f"which of {', '.join(shown)} is the text under judgement? "
                "Set `probe_field` in the profile, or pass --field to `voirdire probe`"
            )
        return given or guess

    def _reordered(self, fields: Fields) -> Fields:
        judged = {alias for name in self._judged(fields) for alias in self._profile.names_of(name)}
        context = [name for name in self._shown(fields) if name in fields and name not in judged]
        return reordered({name: fields[name] for name in context})


def probes_digest(profile: Profile) -> str | None:
    """Of what decides the flip rates that have a bar, if any has."""
    if not isinstance(profile, PromptedProfile) or not (barred := profile.barred_probes()):
        return None
    return digest([profile.probe_field, {probe: WORDING.get(probe) for probe in barred}])
