"""Whole texts, through sentence-transformers."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import emoji
import numpy as np

from dissensus.core.batches import by_length
from dissensus.core.items import Fields
from dissensus.training.encoders.frozen import TOKENS_PER_BATCH, Batch, Frozen, as_array, inner
from dissensus.training.encoders.pretrained import check_whole, safe_loading

_COUNTED_AT_A_TIME = 4096
_USUAL_LIMIT = 512  # tokens, for an encoder that states none
_NO_LIMIT = 10**9  # transformers gives a limit above this for none


class Tokens(NamedTuple):
    """What the tokenizer makes of some texts."""

    lengths: np.ndarray  # counted up to one beyond the limit
    truncated: np.ndarray
    unknown: np.ndarray  # whether most of the tokens are


class TextReader:
    """A loaded network, and what is done to a text before the network reads it."""

    def __init__(self, network: Any, prefix: str, *, spell_emoji: bool) -> None:
        self.network, self.prefix, self.spell_emoji = network, prefix, spell_emoji
        self.prompt = network.prompts.get(network.default_prompt_name)  # the encoder's own prefix
        self._unknown_id: Any = getattr(network.tokenizer, "unk_token_id", None)
        self._is_unknown = cache(lambda text: self._unknown_id in self._ids([text])[0])

    def spelled(self, text: str) -> str:
        """The text with the name of each emoji that the encoder cannot read in its place."""

        def name(match: str, about: dict[str, Any]) -> str:
            words = about["en"].strip(":").replace("_", " ")
            return f" {words} " if self._is_unknown(match) else match

        return emoji.replace_emoji(text, name) if self.spell_emoji and not text.isascii() else text

    def prepared(self, text: str) -> str:
        """The text as it is tokenised: after the prefix, spelled, and cut soon after the limit."""
        limit, tokenizer = self.network.max_seq_length, self.network.tokenizer
        size = 16 * limit if tokenizer.truncation_side == "right" else len(text)
        # Twice the limit, as the last words of a cut text may be split in another way.
        while size < len(text) and len(self._ids([text[:size]])[0]) < 2 * limit:
            size *= 4
        return self.prefix + self.spelled(text[:size])

    def tokens(self, texts: Sequence[str]) -> Tokens:
        """Tokenise texts that have been prepared already."""
        tokenizer, limit = self.network.tokenizer, self.network.max_seq_length
        lengths, unknown = np.zeros((2, len(texts)), int)
        for start in range(0, len(texts), _COUNTED_AT_A_TIME):
            part = slice(start, start + _COUNTED_AT_A_TIME)
            encoded = self._ids(texts[part], truncation=True, max_length=limit + 1)
            lengths[part] = list(map(len, encoded))
            unknown[part] = [ids.count(self._unknown_id) for ids in encoded]
        without_prefix = np.maximum(lengths - len(self._ids([self.prefix])[0]), 0)
        lengths = np.minimum(lengths + tokenizer.num_special_tokens_to_add(), limit + 1)
        return Tokens(lengths, truncated=lengths > limit, unknown=unknown > without_prefix / 2)

    def tokenised(self, texts: Sequence[str]) -> dict[str, Any]:
        """What the network takes for texts that are prepared."""
        return dict(self.network.preprocess(texts, prompt=self.prompt))

    def outputs(self, tokens: dict[str, Any]) -> dict[str, Any]:
        """What the network gives."""
        from sentence_transformers.util import batch_to_device

        network = self.network
        features = dict(network(batch_to_device(tokens, network.device)))
        return features | {
            "sentence_embedding": features["sentence_embedding"][:, : network.truncate_dim]
        }

    def _ids(self, texts: Sequence[str], **options: Any) -> list[list[int]]:
        encoded = self.network.tokenizer(
            list(texts), add_special_tokens=False, verbose=False, **options
        )
        return list(encoded["input_ids"])


class TextEncoder(Frozen):
    """Encodes each field of an item by itself."""

    noun = "text"

    def units(self, item: Fields) -> list[Fields]:
        """Each of the item's texts."""
        return [(text,) for text in item]

    def load(self) -> Any:
        """A plain transformer, such as roberta-base, gets mean pooling over its real tokens."""
        from sentence_transformers import SentenceTransformer

        def loader(model: str, **options: Any) -> Any:
            network = SentenceTransformer(
                model, device="cpu", model_kwargs=safe_loading(), **options
            )
            tokenizer = getattr(network, "tokenizer", None)
            if not callable(tokenizer):
                raise ValueError("it is not a transformer for text")
            if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
                raise ValueError("its tokenizer files are missing")
            check_whole(network.transformers_model, uses_pooler=False)
            return network

        network = self.weights.load(loader)
        if network.tokenizer.pad_token is None:  # as in GPT-2; padding is masked, so any will do
            network.tokenizer.pad_token = network.tokenizer.eos_token
        network.max_seq_length = min(self.weights.max_tokens or _NO_LIMIT, _token_limit(network))
        if not self.weights.truncate_dim:
            network.truncate_dim = None
        return network

    def reader_of(self, network: Any) -> TextReader:
        """What prepares texts for a copy of the network, and runs it."""
        return TextReader(network, self.weights.prefix, spell_emoji=self.weights.spell_emoji)

    @cached_property
    def reader(self) -> TextReader:
        """The tokenizer and the network, loaded for inference."""
        return self.reader_of(self.network)

    def batches(self, units: Sequence[Fields]) -> Iterator[Batch]:
        """Texts of like length go together."""
        reader = self.reader
        reader.network.transformers_model.config.output_hidden_states = True
        texts = [reader.prepared(text) for (text,) in units]
        tokens = reader.tokens(texts)

        def encode(rows: np.ndarray) -> Batch:
            outputs = reader.outputs(reader.tokenised([texts[row] for row in rows]))
            vectors = as_array(outputs["sentence_embedding"])
            layers = as_array(*layer_means(outputs))
            return Batch(rows, vectors, layers, tokens.truncated[rows], tokens.unknown[rows])

        for rows in by_length(tokens.lengths, TOKENS_PER_BATCH[self.device]):
            yield from self.run(encode, rows)


def layer_means(outputs: dict[str, Any]) -> list[Any]:
    """Each inner layer's mean over the real tokens, from a network's outputs."""
    real = outputs["attention_mask"][..., None]
    hidden = outputs.get("all_layer_embeddings") or [outputs["token_embeddings"]]
    return [(layer * real).sum(1) / real.sum(1).clamp(min=1) for layer in inner(hidden)]


def _token_limit(network: Any) -> int:
    """The most tokens that it reads. RoBERTa and its kin keep their first positions for padding."""
    limit = network.max_seq_length if network.max_seq_length < _NO_LIMIT else _USUAL_LIMIT
    embeddings = getattr(network.transformers_model, "embeddings", None)
    positions = getattr(embeddings, "position_embeddings", None)
    if positions is not None and getattr(positions, "padding_idx", None) is not None:
        limit = min(limit, positions.num_embeddings - positions.padding_idx - 1)
    return int(limit)
