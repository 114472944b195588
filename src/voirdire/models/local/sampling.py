"""Picks one token, or one label, from logits."""

import secrets
from typing import Any

import torch
from transformers import RepetitionPenaltyLogitsProcessor, TopKLogitsWarper, TopPLogitsWarper

from voirdire.errors import ModelError
from voirdire.files.storage import digest
from voirdire.models.local.options import LocalOptions


class Sampler:
    """The choices of one request. It has its own random stream, so a batch can't affect it."""

    def __init__(self, options: LocalOptions, prompt: list[int], run: int) -> None:
        self._options = options
        self.is_greedy = options.temperature == 0 and options.repeat_penalty == 1
        """Whether the pick is simply the largest logit."""
        self._random = torch.Generator()
        if options.temperature > 0:
            seed = secrets.randbits(64) if options.seed is None else options.seed
            self._random.manual_seed(int(digest([seed, run, prompt])[:15], 16))

    def pick(self, logits: torch.Tensor, history: list[int]) -> int:
        """An index into `logits`. Those in `history` bear the repeat penalty."""
        options = self._options
        scores: Any = logits.cpu().double()[None]
        seen: Any = torch.tensor([history if options.repeat_penalty != 1 else []], dtype=torch.long)
        if seen.numel():
            scores = RepetitionPenaltyLogitsProcessor(options.repeat_penalty)(seen, scores)
        if options.temperature == 0:
            return int(scores.argmax())
        scores = (scores - scores.max()) / options.temperature
        if options.top_k:
            scores = TopKLogitsWarper(options.top_k)(seen, scores)
        if options.top_p < 1:
            scores = TopPLogitsWarper(options.top_p)(seen, scores)
        return int(torch.multinomial(scores.softmax(-1), 1, generator=self._random))


def check_finite(values: torch.Tensor) -> None:
    """Refuse an output that has overflowed, since its largest entry would pass for a verdict."""
    if not values.isfinite().all():
        raise ModelError("the model's output is not a number; set the option dtype to float32")
