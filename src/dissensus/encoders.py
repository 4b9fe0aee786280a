"""Frozen text encoders, from the Hugging Face hub or a folder."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dissensus import storage
from dissensus.errors import InputError, quoted
from dissensus.items import fingerprint
from dissensus.settings import Encoder

_TOKENS_PER_BATCH = {"cpu": 2048, "cuda": 32768}


def folder_files(folder: Path) -> list[Path]:
    """The files of an encoder's folder, hidden ones (.git, .cache) aside."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )


@dataclass(frozen=True)
class TextEncoder:
    """An encoder at one exact revision. The weights are loaded when first needed."""

    model: str
    revision: str  # a commit on the hub, or a hash of a folder's files
    local: bool
    max_tokens: int | None
    prefix: str

    @classmethod
    def resolve(cls, settings: Encoder) -> "TextEncoder":
        local = Path(settings.model).is_dir()
        if local:
            revision = fingerprint([storage.sha256(f) for f in folder_files(Path(settings.model))])
        else:
            revision = _hub_commit(settings.model, settings.revision)
        return cls(settings.model, revision, local, settings.max_tokens, settings.prefix)

    @property
    def identity(self) -> str:
        """The same for any two encoders that give the same vectors."""
        source = "" if self.local else self.model
        return fingerprint([source, self.revision, str(self.max_tokens), self.prefix])

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each batch: which texts it holds, their vectors, and whether each was cut short.

        Texts of like length go together, up to a budget of tokens, so little time goes on padding.
        """
        network = self._network
        limit = network.max_seq_length
        texts = [self.prefix + text for text in texts]
        lengths = np.zeros(len(texts), int)
        for start in range(0, len(texts), 4096):
            tokens = network.tokenizer(
                texts[start : start + 4096], truncation=True, max_length=limit + 1
            )
            lengths[start : start + 4096] = [len(ids) for ids in tokens["input_ids"]]
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            size = max(1, _TOKENS_PER_BATCH[network.device.type] // max(1, lengths[order[0]]))
            rows, order = order[:size], order[size:]
            batch = [texts[row] for row in rows]
            vectors = network.encode(batch, batch_size=size, show_progress_bar=False)
            yield rows, vectors.astype(np.float32), lengths[rows] > limit

    @cached_property
    def _network(self) -> Any:
        import torch
        import transformers
        from sentence_transformers import SentenceTransformer

        transformers.logging.set_verbosity_error()  # it would list the unused language-model head
        transformers.logging.disable_progress_bar()
        logging.getLogger("sentence_transformers").setLevel(logging.ERROR)

        def load(*, offline: bool) -> Any:
            # A plain transformer, such as roberta-base, gets mean pooling over its real tokens.
            return SentenceTransformer(
                self.model,
                revision=None if self.local else self.revision,
                device="cuda" if torch.cuda.is_available() else "cpu",
                local_files_only=offline,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32},
            )

        try:
            network = load(offline=True) if self.local else self._from_hub(load)
        except (OSError, ValueError) as error:
            raise _unavailable(self.model, error) from None
        if not callable(network.tokenizer):
            raise _unavailable(self.model, ValueError("it is not a transformer"))
        if network.tokenizer.pad_token is None:  # as in GPT-2; padding is masked, so any will do
            network.tokenizer.pad_token = network.tokenizer.eos_token
        if self.max_tokens:
            network.max_seq_length = min(self.max_tokens, network.max_seq_length)
        return network

    def _from_hub(self, load: Callable[..., Any]) -> Any:
        """Load from the cache alone, once a load has shown that the cache holds every file.

        With no network, the hub's client retries each optional file for minutes. But a partial
        cache cannot be trusted: with modules.json missing, the pooling would silently change.
        """
        from huggingface_hub.constants import HF_HUB_CACHE

        cached = Path(HF_HUB_CACHE, f"models--{self.model.replace('/', '--')}")
        whole = cached / f".whole-{self.revision}"
        if whole.exists():
            with suppress(OSError):
                return load(offline=True)
        network = load(offline=False)
        with suppress(OSError):  # the cache may be read-only
            whole.touch()
        return network


def _hub_commit(model: str, revision: str | None) -> str:
    """The commit behind a revision. A cached one wins, so a study keeps its encoder over time."""
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(model, "config.json", revision=revision)
        found = cached if isinstance(cached, str) else None
        return Path(
            found or hub.hf_hub_download(model, "config.json", revision=revision)
        ).parent.name
    except Exception as error:  # the hub's errors and its HTTP client's have no common base
        raise _unavailable(model, error) from None


def _unavailable(model: str, error: Exception) -> InputError:
    cause = quoted(str(error).strip().partition("\n")[0], 200)
    return InputError(
        f"The encoder {model} could not be loaded: {cause}. It must be a hub id or a folder, with "
        "safetensors weights and no code of its own. With no network, copy its folder here and "
        "give that path as the encoder."
    )
