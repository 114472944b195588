"""Attention for a pass in which the new tokens of several sequences lie end to end.

Every other layer treats tokens one by one, so it runs on the packed tokens with no padding.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

IMPLEMENTATION = "voirdire_packed"
BLOCK_TOKENS = 128
"""Queries are taken this many at a time, so that few of the keys that they meet are masked."""


class Span(NamedTuple):
    """The positions to compute of the sequence in one slot."""

    slot: int
    start: int
    stop: int


class PackedPass:
    """Attends for one sequence at a time, which spares a CPU the arithmetic on padding."""

    def __init__(
        self, store: torch.Tensor, spans: Sequence[Span], windows: Sequence[int | None]
    ) -> None:
        """`store` is (layer, key or value, slot, head, position, width); spans ascend by slot."""
        self._store, self._spans, self._windows = store, spans, windows
        places = [
            (span.slot, position - span.start, position)
            for span in spans
            for position in range(span.start, span.stop)
        ]
        self._slots, self._columns, self.positions = torch.tensor(places, device=store.device).T
        self._masks: dict[int | None, list[torch.Tensor]] = {}
        """By window: one for each call of the attention kernel."""

    def attend(
        self,
        layer: int,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float | None,
    ) -> torch.Tensor:
        """Store the new keys and values, and attend. Inputs are (1, head, token, width)."""
        keys, values = self._store[layer]
        keys[self._slots, :, self.positions] = key[0].transpose(0, 1)
        values[self._slots, :, self.positions] = value[0].transpose(0, 1)
        # Heads that share keys are laid out as further queries, which saves repeating the keys.
        queries = torch.unflatten(query[0], 0, (key.shape[1], -1)).transpose(1, 2)
        output = self._outputs(queries, keys, values, self._windows[layer], scale)
        return output.transpose(0, 1).flatten(1, 2)[None]

    def _outputs(
        self,
        queries: torch.Tensor,
        keys: torch.Tensor,
        values: torch.Tensor,
        window: int | None,
        scale: float | None,
    ) -> torch.Tensor:
        """Queries and outputs are (key head, token, head that shares it, width)."""
        sharing, blocks = queries.shape[2], self._blocks
        if window not in self._masks:
            positions = torch.split(self.positions[None], [b.stop - b.start for b in blocks], 1)
            self._masks[window] = [
                self._mask(own, block.stop, window, sharing)
                for block, own in zip(blocks, positions, strict=True)
            ]
        masks, outputs = self._masks[window], []
        by_block = torch.split(queries.flatten(1, 2)[None], [mask.shape[2] for mask in masks], 2)
        for (slot, _, stop), own, mask in zip(blocks, by_block, masks, strict=True):
            seen = slice(slot, slot + 1), slice(None), slice(stop)
            outputs.append(
                scaled_dot_product_attention(own, keys[seen], values[seen], mask, scale=scale)
            )
        return torch.cat(outputs, 2).reshape(queries.shape)

    @cached_property
    def _blocks(self) -> list[Span]:
        return [
            Span(slot, at, min(at + BLOCK_TOKENS, stop))
            for slot, start, stop in self._spans
            for at in range(start, stop, BLOCK_TOKENS)
        ]

    def _mask(
        self, positions: torch.Tensor, length: int, window: int | None, sharing: int
    ) -> torch.Tensor:
        """For queries at `positions`, which is (slot, token), over `length` keys."""
        distance = positions[:, :, None] - torch.arange(length, device=positions.device)
        unseen = (distance < 0) | (distance >= (window or length))
        mask = self._store.new_zeros(unseen.shape).masked_fill_(unseen, -torch.inf)
        return mask.repeat_interleave(sharing, 1)[:, None]


class PaddedPass(PackedPass):
    """Attends for all sequences in one call, since a GPU pays more for calls than for padding."""

    @cached_property
    def _padding(self) -> tuple[slice, int, torch.Tensor, torch.Tensor]:
        """The slots, their greatest length, each token's row, and the padded positions."""
        first, end = self._spans[0].slot, self._spans[-1].slot + 1
        rows, width = self._slots - first, max(span.stop - span.start for span in self._spans)
        positions = self.positions.new_zeros(end - first, width)
        positions[rows, self._columns] = self.positions
        return slice(first, end), max(span.stop for span in self._spans), rows, positions

    def _outputs(
        self,
        queries: torch.Tensor,
        keys: torch.Tensor,
        values: torch.Tensor,
        window: int | None,
        scale: float | None,
    ) -> torch.Tensor:
        key_heads, _, sharing, size = queries.shape
        slots, length, rows, positions = self._padding
        if window not in self._masks:
            self._masks[window] = [self._mask(positions, length, window, sharing)]
        [mask] = self._masks[window]
        padded = queries.new_zeros(len(positions), key_heads, positions.shape[1], sharing, size)
        padded[rows, :, self._columns] = queries.transpose(0, 1)
        seen = slots, slice(None), slice(length)
        output = scaled_dot_product_attention(
            padded.flatten(2, 3), keys[seen], values[seen], mask, scale=scale
        )
        return output.reshape(padded.shape)[rows, :, self._columns].transpose(0, 1)


def _packed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: object,
    *,
    packed_pass: PackedPass,
    scaling: float | None = None,
    **_: object,
) -> tuple[torch.Tensor, None]:
    return packed_pass.attend(module.layer_idx, query, key, value, scaling), None


AttentionInterface.register(IMPLEMENTATION, _packed_attention)
