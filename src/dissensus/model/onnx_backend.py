"""Running model.onnx and its tokenizers, with no torch."""

import json
import string
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime

from dissensus.core.batches import by_length, usable_cores
from dissensus.core.errors import InputError
from dissensus.core.items import Fields
from dissensus.model.output import ModelOutput
from dissensus.model.stored import StoredModel
from dissensus.model.tokenizer import for_clean_texts

_TOKENS_PER_BATCH = 512  # these stay in a core's cache


class OnnxBackend:
    """Runs an exported ONNX model on the CPU, with a batch on each core."""

    def __init__(self, stored: StoredModel, device: str) -> None:
        if device not in ("auto", "cpu"):
            raise InputError(
                f"An ONNX model runs on the CPU here, not on {device}. Leave out the device, or "
                "give the model that it was exported from."
            )
        graph, *tokenizers = stored.weights
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._tokenizers, self._symbols = list(map(json.loads, tokenizers)), set[str]()
        self._loaded: list[Any] = []
        self._numbers = len(stored.record.number_columns)

    def read(
        self, items: list[Fields], archive: Any, encodings: dict[str, Any] | None
    ) -> ModelOutput:
        """Tokenize each distinct item and run the graph on it. Texts need no archive."""
        distinct = list(dict.fromkeys(items))
        texts, shape = [text for item in distinct for text in item], (len(distinct), -1)
        tokens = [own.encode_batch_fast(texts) for own in self._tokenizers_for(texts)]
        lengths = np.reshape(list(map(len, tokens[0])), shape)
        places = np.arange(len(texts)).reshape(shape)

        def answers(rows: np.ndarray) -> list[np.ndarray]:
            padded = [
                _padded([own[place] for place in places[rows].ravel()], stored["padding"])
                for own, stored in zip(tokens, self._tokenizers, strict=True)
            ]
            # The caller applies the numbers, as it does for any model.
            numbers = np.zeros((len(rows), self._numbers)) if self._numbers else None
            _, log_q, *vectors = run(self._session, padded, len(rows), numbers)
            return [log_q, *(vectors or [np.zeros((len(rows), 0))])]  # format 3 has no vectors

        batches = list(by_length(lengths.max(1) * lengths.shape[1], _TOKENS_PER_BATCH))
        with ThreadPoolExecutor(usable_cores()) as cores:
            parts = list(cores.map(answers, batches))
        place = {item: row for row, item in enumerate(distinct)}
        rows = np.array([place[item] for item in items])
        in_order = np.concatenate(batches).argsort()[rows]
        log_q, vectors = (np.concatenate(own)[in_order] for own in zip(*parts, strict=True))
        is_cut = np.array([[bool(text.overflowing) for text in own] for own in tokens]).max(0)
        unknown = max(map(self._mostly_unknown, tokens, self._loaded, self._tokenizers))
        return ModelOutput(
            log_q.astype(float), vectors, is_cut.reshape(shape).any(1)[rows], unknown
        )

    @staticmethod
    def _mostly_unknown(tokens: list[Any], tokenizer: Any, stored: dict[str, Any]) -> int:
        model = stored["model"]
        unknown = model.get("unk_id", tokenizer.token_to_id(model.get("unk_token") or ""))
        return sum(2 * own.ids.count(unknown) > own.special_tokens_mask.count(0) for own in tokens)

    def _tokenizers_for(self, texts: list[str]) -> list[Any]:
        """The tokenizers, which are built anew only for a character that may be an emoji."""
        symbols = set("".join(texts)) | set(string.printable)
        if not symbols <= self._symbols:
            self._symbols |= symbols
            self._loaded = [
                for_clean_texts(own | {"padding": None}, sorted(self._symbols))
                for own in self._tokenizers
            ]
        return self._loaded


def _padded(tokens: list[Any], padding: dict[str, Any]) -> list[Any]:
    longest = max(map(len, tokens))
    for own in tokens:
        own.pad(longest, direction=padding["direction"].lower(), pad_id=padding["pad_id"])
    return tokens


def run(
    session: onnxruntime.InferenceSession,
    tokens: list[list[Any]],
    items: int,
    numbers: np.ndarray | None = None,
) -> list[np.ndarray]:
    """The graph's outputs for some items, from each tokenizer's tokens of all their texts."""
    fields = len(tokens[0]) // items
    shape = (items, -1) if fields == 1 else (items, fields, -1)
    values = [
        np.array([getattr(text, name) for text in own], np.int64).reshape(shape)
        for own in tokens
        for name in ("ids", "attention_mask")
    ]
    names = [given.name for given in session.get_inputs()]
    values += [] if numbers is None else [numbers]
    return list(session.run(None, dict(zip(names, values, strict=True))))
