"""Batched decoding with no padding, in which a prefix that sequences share is computed once."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from voirdire.models.local.attention import IMPLEMENTATION, PackedPass, PaddedPass, Span
from voirdire.models.local.loading import Network

# The tests hold each of these to the logits of plain transformers.
PACKED_ARCHITECTURES = frozenset(
    {"gemma", "gemma3_text", "granite", "llama", "mistral", "mixtral", "olmo2", "phi3"}
    | {"qwen2", "qwen3", "qwen3_moe", "smollm3"}
)
HOST_STORE_BYTES = 3 * 2**30
STORE_GROWTH_TOKENS = 256
WORTH_SHARING_TOKENS = 16
"""A sequence waits for another to compute their common prefix if that saves this many tokens."""


def can_pack(config: Any) -> bool:
    """Whether packing gives this model the same logits as running each sequence alone."""
    rope = getattr(config, "rope_parameters", None) or {}
    return (
        config.model_type in PACKED_ARCHITECTURES
        and rope.get("rope_type") not in ("dynamic", "longrope")  # these follow the longest row
        and not getattr(config, "attn_logit_softcapping", None)
        and not getattr(config, "use_bidirectional_attention", None)
    )


def common_length(first: list[int], second: list[int]) -> int:
    """How many tokens two sequences share at their start."""
    most = min(len(first), len(second))
    if first[:most] == second[:most]:
        return most
    return bisect_left(range(most), True, key=lambda last: first[: last + 1] != second[: last + 1])


class PackedDecoder:
    """Keeps each sequence's keys and values in a slot, from which any later one can copy."""

    rewinds = True

    def __init__(self, network: Network, *, pads: bool) -> None:
        """With `pads`, attention takes all sequences at once, as suits a GPU."""
        self._network, self._pads = network, pads
        config, device = network.config, network.device
        layers = DynamicCache(config=config).layers
        self._windows = [getattr(layer, "sliding_window", None) for layer in layers]
        size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        shape = (len(layers), 2, 0, config.num_key_value_heads, 0, size)
        self._store = torch.zeros(shape, dtype=network.dtype, device=device)
        self._held: list[list[int]] = []
        """The tokens whose keys and values each slot holds."""
        on_cuda = device.type == "cuda"
        room = torch.cuda.mem_get_info(device)[0] // 3 if on_cuda else HOST_STORE_BYTES
        token_bytes = len(layers) * 2 * config.num_key_value_heads * size * network.dtype.itemsize
        self._room_tokens = int(room // token_bytes)
        self._most_rows, self._pass_tokens = (128, 8192) if on_cuda else (16, 768)

    def rows(self, length: int) -> int:
        return max(1, min(self._most_rows, self._room_tokens // length))

    @torch.inference_mode()
    def logits(self, sequences: Sequence[list[int]], counts: Sequence[int]) -> torch.Tensor:
        wanted_from = [len(tokens) - count for tokens, count in zip(sequences, counts, strict=True)]
        found: list[list[torch.Tensor]] = [[] for _ in sequences]
        self._make_room(len(sequences), max(map(len, sequences)))
        waiting = list(range(len(sequences)))
        while waiting:
            for slot in waiting:
                self._reuse(slot, sequences[slot][: wanted_from[slot]])
            ready, waiting = self._split_by_sharing(waiting, sequences, wanted_from)
            spans = [Span(slot, len(self._held[slot]), len(sequences[slot])) for slot in ready]
            for group in self._passes(spans):
                results = self._run(group, sequences, wanted_from)
                for span, logits in zip(group, results, strict=True):
                    found[span.slot].append(logits)
        return torch.cat([part for parts in found for part in parts]).float()

    def _make_room(self, slots: int, length: int) -> None:
        old = self._store
        layers, _, had_slots, heads, had_length, size = old.shape
        if slots <= had_slots and length <= had_length:
            return
        length += STORE_GROWTH_TOKENS
        slots = max(slots, min(had_slots, self.rows(length)))
        # Only padding reads what was never written, and memory that is left alone costs nothing.
        allocate = old.new_zeros if self._pads else old.new_empty
        store = allocate(layers, 2, slots, heads, length, size)
        held = [tokens[:length] for tokens in self._held[:slots]]
        for slot, kept in enumerate(map(len, held)):
            store[:, :, slot, :, :kept] = old[:, :, slot, :, :kept]
        self._store, self._held = store, held + [[] for _ in range(slots - len(held))]

    def _reuse(self, slot: int, tokens: list[int]) -> None:
        """Make the slot hold as long a start of `tokens` as any slot does, and nothing else."""
        own = common_length(self._held[slot], tokens)
        best, source = own, slot
        for other, held in enumerate(self._held if own < len(tokens) else ()):
            could_be_longer = best < min(len(held), len(tokens)) and held[best] == tokens[best]
            if could_be_longer and (shared := common_length(held, tokens)) > best:
                best, source = shared, other
        if source != slot:
            self._store[:, :, slot, :, own:best] = self._store[:, :, source, :, own:best]
        self._held[slot] = tokens[:best]

    def _split_by_sharing(
        self, slots: list[int], sequences: Sequence[list[int]], wanted_from: list[int]
    ) -> tuple[list[int], list[int]]:
        """The slots to compute now, and those that can then copy from one of them."""
        ready, waiting = [], []
        coming: set[tuple[int, ...]] = set()
        for slot in slots:
            reach = len(self._held[slot]) + WORTH_SHARING_TOKENS
            start = tuple(sequences[slot][:reach]) if reach <= wanted_from[slot] else None
            if start in coming:
                waiting.append(slot)
                continue
            ready.append(slot)
            if start:
                coming.add(start)
        return ready, waiting

    def _passes(self, spans: list[Span]) -> Iterator[list[Span]]:
        """Groups of bounded size. Attention may pad its queries, so that is bounded too."""
        group: list[Span] = []
        widest = 0
        for slot, begin, end in spans:
            for start in range(begin, end, self._pass_tokens):
                width = min(end - start, self._pass_tokens)
                if group and (
                    slot == group[-1].slot
                    or max(widest, width) * (slot - group[0].slot + 1) > self._pass_tokens
                ):
                    yield group
                    group, widest = [], 0
                group.append(Span(slot, start, start + width))
                widest = max(widest, width)
        yield group

    def _run(
        self, spans: list[Span], sequences: Sequence[list[int]], wanted_from: list[int]
    ) -> Sequence[torch.Tensor]:
        """One forward pass, giving the wanted logits of each span."""
        tokens: list[int] = []
        wanted: list[int] = []
        counts = []
        for slot, start, stop in spans:
            tokens += sequences[slot][start:stop]
            counts.append(max(0, stop - max(start, wanted_from[slot])))
            wanted += range(len(tokens) - counts[-1], len(tokens))
        config, device = self._network.config, self._store.device
        packed_pass = (PaddedPass if self._pads else PackedPass)(self._store, spans, self._windows)
        usual, config._attn_implementation = config._attn_implementation, IMPLEMENTATION
        try:
            logits: torch.Tensor = self._network(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=packed_pass.positions[None],
                logits_to_keep=torch.tensor(wanted, dtype=torch.long, device=device),
                use_cache=False,
                packed_pass=packed_pass,
            ).logits[0]
        finally:
            config._attn_implementation = usual
        for slot, _, stop in spans:
            self._held[slot] = sequences[slot][:stop]
        return torch.split(logits, counts)
