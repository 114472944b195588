"""The probability that a reply starts with each of a few labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import torch

from voirdire.models.local.decoder import Decoder
from voirdire.models.local.packed import common_length
from voirdire.models.local.sampling import check_finite

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Question:
    """A prompt, and the ways in which it may go on."""

    prompt: list[int]
    endings: list[Tokens]

    @classmethod
    def between(cls, sequences: Sequence[list[int]]) -> "Question":
        """Split whole sequences where they part, which may be inside the prompt's last word."""
        shared = reduce(lambda start, other: start[: common_length(start, other)], sequences)
        fork = min(len(shared), min(map(len, sequences)) - 1)
        return cls(shared[:fork], [tuple(tokens[fork:]) for tokens in sequences])

    @property
    def length(self) -> int:
        return len(self.prompt) + max(map(len, self.endings))

    def paths(self) -> list[Tokens]:
        """The fewest continuations whose logits score every ending."""
        stems = {ending[:-1] for ending in self.endings}
        return sorted(stem for stem in stems if not any(_extends(other, stem) for other in stems))


def log_probabilities(decoder: Decoder, questions: Sequence[Question]) -> list[torch.Tensor]:
    """For each question, the log-probability of each ending.

    An ending that others extend gets only what they leave, so `no` is not credited with
    `no evidence`.
    """
    if not questions:
        return []
    size = decoder.rows(max(question.length for question in questions))
    groups = (questions[start : start + size] for start in range(0, len(questions), size))
    return [scores for group in groups for scores in _score(decoder, group)]


def _score(decoder: Decoder, questions: Sequence[Question]) -> list[torch.Tensor]:
    paths = [question.paths() for question in questions]
    found: list[dict[Tokens, float]] = [{} for _ in questions]
    for turn in range(max(map(len, paths))):
        taken = [own[turn % len(own)] for own in paths]
        counts = [len(path) + 1 for path in taken]
        logits = decoder.logits(
            [[*question.prompt, *path] for question, path in zip(questions, taken, strict=True)],
            counts,
        )
        steps = torch.split(logits.log_softmax(-1), counts)
        for question, path, step, scores in zip(questions, taken, steps, found, strict=True):
            for ending in question.endings:
                if path[: len(ending) - 1] == ending[:-1]:
                    scores[ending] = float(step[list(range(len(ending))), list(ending)].sum())
    return [_exclusive(q.endings, scores) for q, scores in zip(questions, found, strict=True)]


def _exclusive(endings: list[Tokens], scores: dict[Tokens, float]) -> torch.Tensor:
    values = torch.tensor(list(scores.values()), dtype=torch.float64)
    top = values.max()
    check_finite(top)
    mass = dict(zip(scores, (values - top).exp().tolist(), strict=True))
    for ending in sorted(mass, key=len, reverse=True):
        longer = sum(share for other, share in mass.items() if _extends(other, ending))
        mass[ending] = max(0.0, mass[ending] - longer)
    shares = [mass[ending] / endings.count(ending) for ending in endings]
    return torch.tensor(shares, dtype=torch.float64).log() + top


def _extends(longer: Tokens, start: Tokens) -> bool:
    return len(longer) > len(start) and longer[: len(start)] == start
