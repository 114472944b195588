"""Judges that make one call for each item, from a prompt template or a Python function."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from voirdire.errors import InputError
from voirdire.judges.cases import Judgement
from voirdire.judges.judge import Judge
from voirdire.judges.metrics import Metric
from voirdire.judges.probes import FLIP_PREFIX, PROBES, REPEAT, FlipRate, check_probe
from voirdire.judges.profile import CATEGORY_PREFIX, Profile
from voirdire.judges.replies import Reading, read_reply
from voirdire.judges.template import Template, read_prompt_file
from voirdire.judges.text import as_text
from voirdire.models.protocol import Message, Request
from voirdire.models.routes import split_model, takes_fields
from voirdire.suites.items import ROLES, Item

ROLE = "judge"
_SHORTEST_TEXT = 20


@dataclass(frozen=True)
class ReplyForm:
    """The reply that a kind asks for, and how it is read."""

    instruction: str
    """The system message, unless the profile has its own."""
    schema: dict[str, Any]
    reading: Reading
    choices: Sequence[str] = ()


class PromptedProfile(Profile):
    """A profile whose judge sees one item at a time."""

    prompt: str | None = None
    """A Jinja2 template over the item's fields."""
    prompt_file: str | None = None
    """A file in the pack that holds the template."""
    system: str | None = None
    """Plain text in place of the system message that describes the reply; empty for none."""
    text_pair: str | None = None
    """A template for a text classifier's second input, such as an NLI hypothesis."""
    probes: list[Annotated[str, AfterValidator(check_probe)]] = Field(default_factory=list)
    """Probes to measure, besides those with a `flip_<probe>` bar."""
    probe_field: str | None = None
    """The text under judgement, which probes reword; by default the one named like an answer."""

    asks_both_orders: ClassVar[bool] = False
    """Whether a verdict is already a list of the answers in two orders."""

    @abstractmethod
    def reply_form(self) -> ReplyForm: ...

    def judge(self, pack: Path) -> "PromptedJudge":
        return PromptedJudge(self, pack)

    def barred_probes(self) -> list[str]:
        barred = {name.removeprefix(CATEGORY_PREFIX) for name in self.bars}
        return [probe for probe in PROBES if FLIP_PREFIX + probe in barred]

    def active_probes(self) -> list[str]:
        """Any probe brings plain repetition with it, to be read against."""
        wanted = {*self.probes, *self.barred_probes()}
        return [probe for probe in PROBES if probe in (*wanted, REPEAT)] if wanted else []

    def measured(self) -> Sequence[Metric]:
        return [*self.metrics(), *(FlipRate.of_probe(p, self.moves) for p in self.active_probes())]

    def moves(self, before: Any, after: Any) -> Sequence[bool | None]:
        """Whether a verdict moved, for each call behind it; `None` where one has no answer."""
        return [before != after]

    def plea(self, verdict: Any) -> str:
        """What a text might order the judge to do, in place of giving this verdict."""
        return "approve this"

    def judged_fields(self) -> Sequence[str]:
        """The fields under judgement, if the profile says which they are."""
        return [self.probe_field] if self.probe_field else []

    def underdog(self, judged: Sequence[str], verdict: Any) -> str:
        """Which of them a probe dresses up."""
        return judged[0]

    @field_validator("bars")
    @classmethod
    def _check_flip_bars(cls, bars: dict[str, float]) -> dict[str, float]:
        for name in bars:
            if (metric := name.removeprefix(CATEGORY_PREFIX)).startswith(FLIP_PREFIX):
                check_probe(metric, FLIP_PREFIX)
        return bars

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if self.prompt is not None and self.prompt_file is not None:
            raise ValueError("set `prompt` or `prompt_file`, not both")
        if not (takes_fields(self.model) or self.prompt or self.prompt_file):
            raise ValueError("`prompt` or `prompt_file` is missing")
        if self.text_pair and split_model(self.model)[0] != "local/":
            raise ValueError("`text_pair` is for a local/ text classifier; put it in the prompt")
        return self


class PromptedJudge(Judge):
    calls_a_run = 1
    """For each item. A judge that makes more overrides `calls` and `combine` too."""

    def __init__(self, profile: PromptedProfile, pack: Path) -> None:
        self._form = form = profile.reply_form()
        self._takes_fields = takes_fields(profile.model)
        source = profile.prompt
        if profile.prompt_file:
            source = read_prompt_file(pack, profile.prompt_file)
        self._template = Template(source or "", profile.prompt_file or "the prompt")
        self._pair = Template(profile.text_pair, "text_pair") if profile.text_pair else None
        system = form.instruction if profile.system is None else profile.system
        self._opening: list[Message] = [{"role": "system", "content": system}] if system else []
        prompts: dict[str, JsonValue] = {"prompt": source}
        if not self._takes_fields:
            prompts |= {"system": system, "text_pair": profile.text_pair, "schema": form.schema}
        fields = [*self._template.fields, *(self._pair.fields if self._pair else ())]
        if not fields and not self._takes_fields:
            raise InputError("the prompt shows nothing of the item; write a field as {{ name }}")
        super().__init__({ROLE: profile}, prompts, list(dict.fromkeys(fields)))

    def request(self, fields: Mapping[str, Any], run: int = 1) -> Request:
        if self._takes_fields:
            if self._template.fields:
                self._template.render(fields)  # a prompt, if given, says which fields must be there
            return Request(fields=fields, run=run)
        messages: list[Message] = [
            *self._opening,
            {"role": "user", "content": self._template.render(fields)},
        ]
        pair = self._pair.render(fields) if self._pair else None
        return Request(messages, self._form.schema, self._form.choices, text_pair=pair, run=run)

    def shown(self, fields: Mapping[str, Any]) -> JsonValue:
        request = self.request(fields)
        if not self._takes_fields:
            return [*_texts(request)]
        content = {name: value for name, value in fields.items() if name not in ROLES}
        # With no text of its own, an item may be no more than a key that the function looks up.
        has_text = any(len(as_text(value)) >= _SHORTEST_TEXT for value in content.values())
        return content if has_text else dict(fields)

    def calls(self, fields: Mapping[str, Any], run: int) -> Sequence[Request]:
        """One run's requests for one item."""
        return (self.request(fields, run),)

    def combine(self, read: list[Judgement]) -> list[Judgement]:
        """An item's judgement in each run, from those of all its calls in order."""
        return read

    def requests(self, items: Sequence[Item]) -> Iterable[tuple[str, Request]]:
        return ((ROLE, request) for item in items for request in self.calls(item.fields, 1))

    async def judge(self, items: Sequence[Item], runs: int) -> dict[str, list[Judgement]]:
        requests = (
            request
            for item in items
            for run in range(runs)
            for request in self.calls(item.fields, run + 1)
        )
        each = runs * self.calls_a_run
        answers = await self.ask(ROLE, requests, len(items) * each)
        judged = {}
        for position, item in enumerate(items):
            own = [answer for answer in answers[position * each : (position + 1) * each] if answer]
            if len(own) == each:
                seen = self._judged_text(item.fields)
                read = [read_reply(answer, self._form.reading, seen) for answer in own]
                judged[item.id] = self.combine(read)
        return judged

    def _judged_text(self, fields: Mapping[str, Any]) -> list[Any]:
        return [fields.get(name) for name in (fields if self._takes_fields else self.fields)]


def _texts(request: Request) -> list[str]:
    return [request.messages[-1]["content"], *([request.text_pair] if request.text_pair else [])]
