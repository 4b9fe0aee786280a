"""Spans in context: the mean of a text encoder's states over the span's tokens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dissensus.core.batches import by_length
from dissensus.core.items import Fields
from dissensus.training.encoders.frozen import TOKENS_PER_BATCH, Batch, as_array, inner
from dissensus.training.encoders.pretrained import unavailable
from dissensus.training.encoders.text import TextEncoder


class SpanEncoder(TextEncoder):
    """Each text is encoded once for all its spans; a long one in windows that overlap by half."""

    noun = "span"

    def units(self, item: Fields) -> list[Fields]:
        """The span as a whole."""
        return [item]

    def batches(self, units: Sequence[Fields]) -> Iterator[Batch]:
        """The spans of one text are in one batch."""
        if not self.network.tokenizer.is_fast:
            raise unavailable(self.weights.model, ValueError("its tokenizer gives no offsets"))
        reader, members = self.reader, defaultdict(list)
        for row, (text, _, _) in enumerate(units):
            members[text].append(row)
        texts = [reader.prefix + reader.spelled(text) for text in members]
        spans_of, tokens = list(members.values()), reader.tokens(texts)

        def offsets(text: str, *ends: str) -> tuple[int, ...]:
            return tuple(len(reader.prefix + reader.spelled(text[: int(end)])) for end in ends)

        def encode(chosen: np.ndarray) -> Batch:
            rows = [spans_of[index] for index in chosen]
            spans = [[offsets(*units[row]) for row in member] for member in rows]
            unknown = tokens.unknown[chosen].repeat(list(map(len, rows)))
            return Batch(
                np.concatenate(rows), *self._pool([texts[i] for i in chosen], spans), unknown
            )

        # A text beyond the limit may be many windows, so it is a batch of its own.
        lengths = np.where(tokens.truncated, 10**9, tokens.lengths)
        for chosen in by_length(lengths, TOKENS_PER_BATCH[self.device]):
            yield from self.run(encode, chosen)

    def _pool(self, texts: list[str], spans: list[list[tuple[int, ...]]]) -> tuple[Any, Any, Any]:
        import torch

        limit = self.network.max_seq_length
        tokens = self.network.tokenizer(
            texts,
            padding=True,
            truncation=True,
            max_length=limit,
            stride=max(0, limit // 2 - 2),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="np",
        )
        owner = tokens.pop("overflow_to_sample_mapping")
        offsets = tokens.pop("offset_mapping")
        windows, weights, truncated = [], [], []
        for index, item_spans in enumerate(spans):
            own = np.flatnonzero(owner == index)
            for start, end in item_spans:
                window, inside, whole = _place(offsets[own], start, end)
                windows.append(own[window])
                weights.append(inside / inside.sum())
                truncated.append(not whole)

        used, position = np.unique(windows, return_inverse=True)
        given = {name: torch.as_tensor(v[used], device=self.device) for name, v in tokens.items()}
        outputs = self.network.transformers_model(**given, output_hidden_states=True)
        span, token = np.nonzero(weights)
        share = np.array(weights, np.float32)[span, token, None]

        def mean(layer: Any) -> np.ndarray:
            states = as_array(layer[position[span], token]) * share
            return np.add.reduceat(states, np.flatnonzero(np.diff(span, prepend=-1)))

        layers = np.concatenate([mean(layer) for layer in inner(outputs.hidden_states)], axis=1)
        return mean(outputs.last_hidden_state), layers, np.array(truncated)


def _place(offsets: np.ndarray, start: int, end: int) -> tuple[int, np.ndarray, bool]:
    """The window that holds most of a span with most context, its tokens there, and whether
    they are all of it. `offsets` are (windows, tokens, 2); special tokens have no length."""
    first, last = offsets[..., 0], offsets[..., 1]
    real = last > first
    inside = real & (first < end) & (last > start)
    if not (whole := bool(inside.any())):  # the tokenizer dropped its characters: take the nearest
        distance = np.where(real, np.abs(first - start), np.inf)
        inside = distance == distance.min()
    before, after = ((real & side).sum(1) for side in (last <= start, first >= end))
    window = int(np.lexsort((np.minimum(before, after), inside.sum(1)))[-1])
    reach = last[window][inside[window]].max() - first[window][inside[window]].min()
    return window, inside[window], whole and reach == last[inside].max() - first[inside].min()
