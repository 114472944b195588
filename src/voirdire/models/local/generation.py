"""The decoding loop: many replies at once, each the same as if it were written alone."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import torch
from llguidance import LLMatcher

from voirdire.models.local.decoder import Decoder
from voirdire.models.local.drafts import Drafter
from voirdire.models.local.grammar import check, masked
from voirdire.models.local.sampling import Sampler, check_finite


@dataclass(frozen=True)
class Task:
    """One reply to write: greedy without a sampler, free text without a matcher."""

    prompt: list[int]
    max_tokens: int
    sampler: Sampler | None = None
    matcher: LLMatcher | None = None


@dataclass(frozen=True)
class Completion:
    tokens: list[int]
    """The reply, without its stop token."""
    finished: bool
    """False if it was cut off at `max_tokens`."""


def generate(
    decoder: Decoder, tasks: Sequence[Task], stops: Collection[int], *, draft: int = 0
) -> Iterator[tuple[int, Completion]]:
    """Yield each task's index and completion as it ends. The next task then takes its row.

    With `draft`, each step also checks up to that many tokens guessed from the text so far.
    A guess stands only where the model picks it too, so it changes the speed and nothing else.
    """
    if not tasks:
        return
    capacity = decoder.rows(max(len(task.prompt) + task.max_tokens for task in tasks))
    draft = draft if decoder.rewinds else 0
    queue = deque(enumerate(tasks))
    rows: list[_Row] = []
    while queue or rows:
        while queue and len(rows) < capacity:
            rows.append(_Row(*queue.popleft(), stops, draft))
        _step(decoder, rows)
        for place in reversed(range(len(rows))):
            if completion := rows[place].completion():
                yield rows[place].index, completion
                # The other rows keep their places, where the decoder has their state.
                if queue:
                    rows[place] = _Row(*queue.popleft(), stops, draft)
                else:
                    rows[place] = rows[-1]
                    rows.pop()


def _step(decoder: Decoder, rows: list["_Row"]) -> None:
    guesses = [row.guess() for row in rows]
    logits = decoder.logits(
        [row.tokens + guess for row, guess in zip(rows, guesses, strict=True)],
        [len(guess) + 1 for guess in guesses],
    )
    largest, indices = logits.max(-1)
    check_finite(largest)
    best, start = indices.tolist(), 0
    for row, guess in zip(rows, guesses, strict=True):
        for at, guessed in enumerate([*guess, None], start):
            if row.advance(logits[at], best[at]) != [guessed] or row.completion():
                break
        start += len(guess) + 1


class _Row:
    """A reply being written."""

    def __init__(self, index: int, task: Task, stops: Collection[int], draft: int) -> None:
        self.index = index
        self.tokens = list(task.prompt)
        self._task = task
        self._stops = stops
        self._limit = len(task.prompt) + task.max_tokens
        self._drafter = Drafter(draft) if draft else None
        self._finished = False
        self._fast_forward()

    def guess(self) -> list[int]:
        room = self._limit - len(self.tokens) - 1
        return self._drafter.guess(self.tokens)[:room] if self._drafter and room > 0 else []

    def advance(self, logits: torch.Tensor, best: int) -> list[int]:
        """Add the next token and any that the schema then forces, and return them."""
        if self.completion():
            return []
        before = len(self.tokens)
        token = self._pick(logits, best)
        if token in self._stops:
            self._finished = True
        else:
            self._append([token])
            self._fast_forward()
        return self.tokens[before:]

    def completion(self) -> Completion | None:
        if self._finished or len(self.tokens) >= self._limit:
            return Completion(self.tokens[len(self._task.prompt) :], self._finished)
        return None

    def _pick(self, logits: torch.Tensor, best: int) -> int:
        matcher, sampler = self._task.matcher, self._task.sampler
        if sampler and not sampler.is_greedy:
            return sampler.pick(masked(matcher, logits) if matcher else logits, self.tokens)
        # Checking one token costs far less than a mask of the whole vocabulary.
        if not matcher or (best not in self._stops and matcher.validate_tokens([best])):
            return best
        return int(masked(matcher, logits).argmax())

    def _fast_forward(self) -> None:
        # llguidance holds back a last token that could merge with what follows.
        if (matcher := self._task.matcher) and not self._finished:
            self._append(matcher.compute_ff_tokens()[: self._limit - len(self.tokens)])

    def _append(self, tokens: list[int]) -> None:
        self.tokens += tokens
        if (matcher := self._task.matcher) and tokens:
            matcher.consume_tokens(tokens)
            check(matcher)
            self._finished = matcher.is_stopped()
