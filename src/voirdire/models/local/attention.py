"""Attention for a pass in which the new tokens of several sequences lie end to end.

Every other layer treats tokens one by one, so it runs on the packed tokens with no padding.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

IMPLEMENTATION = "voirdire_packed"


class Span(NamedTuple):
    """The positions to compute of the sequence in one slot."""

    slot: int
    start: int
    stop: int


class PackedPass:
    """Where each packed token belongs in the store of keys and values."""

    def __init__(
        self, store: torch.Tensor, spans: Sequence[Span], windows: Sequence[int | None]
    ) -> None:
        """`store` is (layer, key or value, slot, head, position, width); spans ascend by slot."""
        first, length = spans[0].slot, max(span.stop for span in spans)
        self._store = store[:, :, first : spans[-1].slot + 1, :, :length]
        self._windows = windows
        self._width = max(span.stop - span.start for span in spans)
        places = [
            (span.slot - first, position - span.start, position)
            for span in spans
            for position in range(span.start, span.stop)
        ]
        self._rows, self._columns, self.positions = torch.tensor(places, device=store.device).T
        self._masks: dict[int | None, torch.Tensor] = {}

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
        keys[self._rows, :, self.positions] = key[0].transpose(0, 1)
        values[self._rows, :, self.positions] = value[0].transpose(0, 1)
        slots, key_heads, _, size = keys.shape
        heads = query.shape[1]
        padded = query.new_zeros(slots, heads, self._width, size)
        padded[self._rows, :, self._columns] = query[0].transpose(0, 1)
        # Heads that share keys are laid out as further queries, which saves repeating the keys.
        output = torch.nn.functional.scaled_dot_product_attention(
            padded.view(slots, key_heads, -1, size),
            keys,
            values,
            attn_mask=self._mask(self._windows[layer], heads // key_heads),
            scale=scale,
        )
        return output.reshape(padded.shape)[self._rows, :, self._columns][None]

    def _mask(self, window: int | None, groups: int) -> torch.Tensor:
        if window not in self._masks:
            _, _, slots, _, length, _ = self._store.shape
            queries = self.positions.new_zeros(slots, self._width)
            queries[self._rows, self._columns] = self.positions
            distance = queries[:, :, None] - torch.arange(length, device=queries.device)
            unseen = (distance < 0) | (distance >= (window or length))
            mask = self._store.new_zeros(unseen.shape).masked_fill_(unseen, -torch.inf)
            self._masks[window] = mask.repeat(1, groups, 1)[:, None]
        return self._masks[window]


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
