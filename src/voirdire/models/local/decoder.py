"""A causal language model as a function from token sequences to logits."""

from collections.abc import Sequence
from inspect import signature
from typing import Protocol

import torch
from transformers import DynamicCache
from transformers.modeling_outputs import CausalLMOutputWithPast

from voirdire.models.local.loading import Network
from voirdire.models.local.packed import PackedDecoder, can_pack


class Decoder(Protocol):
    """Remembers what it has computed. Callers say what they want, and never manage a cache."""

    rewinds: bool
    """Whether taking tokens back from the end of a sequence is free."""

    def rows(self, length: int) -> int:
        """How many sequences of up to `length` tokens to pass at once."""

    def logits(self, sequences: Sequence[list[int]], counts: Sequence[int]) -> torch.Tensor:
        """For each sequence in turn, a row of logits after each of its last `count` tokens.

        A sequence that keeps its place in the list from call to call is the cheapest to extend.
        """


def open_decoder(network: Network) -> Decoder:
    """The fastest exact decoder for this network, good until its weights change."""
    if can_pack(network.config):
        return PackedDecoder(network, pads=network.device.type != "cpu")
    return PlainDecoder(network)


class PlainDecoder:
    """One sequence at a time through transformers' own cache, which suits any architecture."""

    rewinds = False

    def __init__(self, network: Network) -> None:
        self._network = network
        self._tokens: list[int] = []
        self._cache: DynamicCache | None = None
        renamed = "cache" in signature(CausalLMOutputWithPast).parameters  # during transformers 5
        self._cache_name = "cache" if renamed else "past_key_values"

    def rows(self, length: int) -> int:
        return 1

    @torch.inference_mode()
    def logits(self, sequences: Sequence[list[int]], counts: Sequence[int]) -> torch.Tensor:
        return torch.cat([self._one(*row) for row in zip(sequences, counts, strict=True)])

    def _one(self, tokens: list[int], count: int) -> torch.Tensor:
        known, cache = self._tokens, self._cache
        self._tokens, self._cache = [], None  # an interrupted pass leaves the cache half written
        # LongRoPE changes scale at this length, and what was cached before it no longer holds.
        rescale = getattr(self._network.config, "original_max_position_embeddings", None) or 0
        extends = tokens[:-count][: len(known)] == known
        if cache is None or not extends or len(known) <= rescale < len(tokens):
            known, cache = [], None
        new = torch.tensor([tokens[len(known) :]], device=self._network.device)
        output = self._network(
            new, use_cache=True, logits_to_keep=count, **{self._cache_name: cache}
        )
        self._tokens, self._cache = list(tokens), output.get(self._cache_name)
        logits: torch.Tensor = output.logits[0, -count:].float()
        return logits
