"""An encoder's weights at one exact revision, from the Hugging Face hub or a folder."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from dissensus.core import storage
from dissensus.core.errors import OUT_OF_MEMORY, InputError, is_out_of_memory, quoted
from dissensus.core.items import fingerprint
from dissensus.core.runs import JOIN
from dissensus.core.storage import Record
from dissensus.training.settings import Encoder

_NEEDED = ["*.json", "*.txt", "*.model", "*.codes", "*.tiktoken", "*.jinja", "*.safetensors"]
_EXPORTS = ["onnx/*", "openvino/*", "coreml/*"]  # the same weights for other runtimes
# These began as code of their own, which their configs still name, and transformers now has them.
# Any other that names code only borrows a type such as bert, and would run as what it is not.
_TAKEN_IN = ("nomic_bert", "gte", "jina_embeddings_v3", "eurobert")


def folder_files(folder: Path) -> list[Path]:
    """The files of an encoder's folder, apart from hidden ones (.git) and other litter."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(storage.is_litter(Path(part)) for part in path.relative_to(folder).parts)
    )


def folder_revision(folder: Path) -> str:
    """A hash of the contents of an encoder's folder."""
    return fingerprint([storage.sha256(file) for file in folder_files(folder)])


class Pretrained(Record):
    """All that decides an encoder's vectors, other than code."""

    model: str
    revision: str  # a commit on the hub, or `folder_revision`
    local: bool
    max_tokens: int | None = None
    prefix: str = ""
    image_size: int | None = None
    precision: str = "auto"
    # Models of format 1 were trained without these two.
    spell_emoji: bool = False
    truncate_dim: bool = False
    # A join has nothing but these two of its own, and is never loaded itself.
    parts: list["Pretrained"] = []
    averaged: bool = False

    @classmethod
    def joining(cls, parts: list["Pretrained"], *, averaged: bool = False) -> "Pretrained":
        """The join of these encoders. That of a single one is the encoder itself."""
        if len(parts) == 1:
            return parts[0]
        model, revision = (
            JOIN.join(getattr(p, key) for p in parts) for key in ("model", "revision")
        )
        return cls(model=model, revision=revision, local=False, parts=parts, averaged=averaged)

    @property
    def singles(self) -> list["Pretrained"]:
        """The parts of a join, or else the encoder itself."""
        return self.parts or [self]

    @classmethod
    def resolve(cls, settings: Encoder) -> "Pretrained":
        """Settle which revision the settings mean."""
        if settings.parts:
            return cls.joining(list(map(cls.resolve, settings.parts)), averaged=settings.averaged)
        local = Path(settings.model).is_dir()
        if local:
            revision = folder_revision(Path(settings.model))
        else:
            revision = _hub_commit(settings.model, settings.revision)
        options = settings.model_dump(exclude={"name", "revision"})
        return cls(revision=revision, local=local, spell_emoji=True, truncate_dim=True, **options)

    def at(self, *folders: Path | str | None) -> "Pretrained":
        """This encoder as it lies in other folders, one for each part. One from the hub stays."""
        placed = [
            part.model_copy(update={"model": str(folder)}) if part.local and folder else part
            for part, folder in zip(self.singles, folders, strict=True)
        ]
        return self.joining(placed, averaged=self.averaged)

    @property
    def identity(self) -> str:
        """A name for the weights and the options, which does not depend on their folder."""
        left_out = {"parts", "averaged"}
        return fingerprint(
            [
                part.model_dump_json(exclude=left_out | {"model"} if part.local else left_out)
                for part in self.singles
            ]
        )

    @property
    def at_hand(self) -> bool:
        """Whether it loads with no network."""
        return self.local or self._marker.exists()

    @property
    def megabytes(self) -> float:
        """The size of its weights, once they are at hand."""
        folder = Path(self.model) if self.local else self._cached / "snapshots" / self.revision
        return sum(file.stat().st_size for file in folder.rglob("*.safetensors")) / 2**20

    @property
    def _cached(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE, f"models--{self.model.replace('/', '--')}")

    @property
    def _marker(self) -> Path:
        return self._cached / f".complete-{self.revision}"

    def fetch(self) -> None:
        """Download the files that loading needs, and load none of them."""
        from huggingface_hub import snapshot_download

        try:
            snapshot_download(
                self.model, revision=self.revision, allow_patterns=_NEEDED, ignore_patterns=_EXPORTS
            )
            self._fetch_pooling()
        except Exception as error:  # the hub's errors and its HTTP client's have no common base
            raise unavailable(self.model, error) from None
        with suppress(OSError):  # the cache may be read-only
            self._marker.touch()

    def _fetch_pooling(self) -> None:
        """Get the files that decide the pooling, or learn that the encoder has none.

        The loaders take a file that they cannot reach for one that does not exist. Here it is an
        error. The hub's list of files says which exist, because behind a proxy the request for a
        missing file fails as if there were no network.
        """
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        def exists(name: str) -> bool:
            if cached := try_to_load_from_cache(self.model, name, revision=self.revision):
                return isinstance(cached, str)  # anything else says that the hub has no such file
            if name not in self._listed_files():
                return False
            hf_hub_download(self.model, name, revision=self.revision)
            return True

        if exists("modules.json"):
            exists("sentence_bert_config.json")
            exists("config_sentence_transformers.json")

    def _listed_files(self) -> list[str]:
        """The hub's list of the encoder's files. `hf download` keeps a copy of it in the cache."""
        import huggingface_hub as hub

        try:
            cached = hub.get_cached_repo_tree(self.model, revision=self.revision)
        except hub.errors.CachedRepoTreeNotFoundError:
            return hub.list_repo_files(self.model, revision=self.revision)
        return [file.path for file in cached]

    def load(self, loader: Callable[..., Any]) -> Any:
        """Call `loader` as one would `from_pretrained`, keeping to the cache if that is whole.

        With no network, the hub's client retries each optional file for minutes. But a partial
        cache cannot be trusted: with modules.json missing, the pooling would silently change.
        """
        import torch

        options = {"revision": None if self.local else self.revision, "trust_remote_code": False}
        try:
            with _quiet(), torch.random.fork_rng([]):
                if self.local:
                    return loader(self.model, local_files_only=True, **options)
                if self.at_hand:
                    with suppress(OSError):
                        return loader(self.model, local_files_only=True, **options)
                self._fetch_pooling()
                loaded = loader(self.model, local_files_only=False, **options)
        except Exception as error:  # the loaders' errors have no common base
            raise unavailable(self.model, error) from None
        with suppress(OSError):  # the cache may be read-only
            self._marker.touch()
        return loaded


def safe_loading() -> dict[str, Any]:
    """The options of `from_pretrained` for float32 weights, with no pickle and no hub's code.

    On CUDA, transformers would otherwise fetch kernels at every call of `train` and `eval`.
    """
    import torch

    return {"use_safetensors": True, "dtype": torch.float32, "use_kernels": False}


def check_whole(network: Any, *, uses_pooler: bool) -> None:
    """Refuse a transformers model that would run with other code, or with random weights."""
    config = network.config
    if getattr(config, "auto_map", None) and config.model_type not in _TAKEN_IN:
        raise ValueError("it has code of its own (auto_map in config.json), which is never run")
    # transformers marks each weight that it took from the file.
    missing = [
        name
        for name, weights in network.named_parameters()
        if not getattr(weights, "_is_hf_initialized", False)
        and (uses_pooler or "pooler" not in name)
    ]
    if missing:
        raise ValueError(f"weights are missing from its files, such as {missing[0]}")


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the loaders' progress bars, and their list of the unused language-model head."""
    from transformers import logging as theirs

    with ExitStack() as undo:
        theirs.get_verbosity()  # sets its logger up
        for logger in map(logging.getLogger, ("transformers", "sentence_transformers")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        if theirs.is_progress_bar_enabled():
            undo.callback(theirs.enable_progress_bar)
            theirs.disable_progress_bar()
        yield


def _hub_commit(model: str, revision: str | None) -> str:
    """The commit behind a revision. A cached one wins, so a study keeps its encoder over time."""
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(model, "config.json", revision=revision)
        path = cached if isinstance(cached, str) else None
        return Path(
            path or hub.hf_hub_download(model, "config.json", revision=revision)
        ).parent.name
    except Exception as error:  # the hub's errors and its HTTP client's have no common base
        raise unavailable(model, error) from None


def unavailable(model: str, error: Exception) -> InputError:
    """The error for an encoder that could not be loaded, with the remedy for its cause."""
    said = f"{type(error).__name__} {error}".lower()
    if is_out_of_memory(error):
        remedy = OUT_OF_MEMORY
    elif "gated" in said:
        remedy = (
            "It is gated: accept its terms on its page at huggingface.co, then run `hf auth login` "
            "or set HF_TOKEN."
        )
    elif "sentencepiece" in said or "protobuf" in said:
        remedy = (
            "If its tokenizer is a SentencePiece file, run `pip install sentencepiece protobuf`; "
            "otherwise, copy its tokenizer.json beside its weights."
        )
    else:
        remedy = (
            "It must be a hub id or a folder, for this dataset's kind of input, with safetensors "
            "weights and no code of its own. With no network, copy its folder here and give that "
            "path as the encoder."
        )
    cause = quoted(str(error).strip().partition("\n")[0], 200)
    return InputError(f"The encoder {model} could not be loaded: {cause}. {remedy}")
