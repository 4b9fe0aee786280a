"""All that opens what earlier releases stored: formats 1 to 3, configs and pickles.

Nothing else in the package knows an old name or an old layout. A field that a later format added
to a stored record has a default there, and needs no code here. `import dissensus` imports this
module, so it uses the standard library alone.
"""

import hashlib
import json
import re
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

# Format 1 names a run by its folder alone.
_RUN_FOLDER = re.compile(
    r"(?:/budget/[^/]+/(ratings|items)(\d+))?/([^/]+)/([^/]+)/(\w+)/(\w+)/seed(\d+)/[^/]+$"
)
# What `finetune: true` meant in a config: the settings of Uma, Almanea and Poesio for ArMIS.
_FINETUNE = {
    "hidden": [],
    "max_tokens": 128,
    "learning_rate": 1e-5,
    "batch_size": 8,
    "max_epochs": 10,
}
_CONFIG_HEADER = "# Written by `dissensus run`, which replaces it only while it is unedited"
# A model's card is not among these, as nothing tells whether one without a manifest was edited.
_MODEL_FILE = re.compile(
    r"model\.(json|onnx)|tokenizer\.json|(evidence|model|model\.seed\d+)\.safetensors"
)
# What studies of earlier releases hold under results/, and no rule writes any more.
RETIRED_OUTPUTS = (
    "tables/tex",
    "tables/published.*",
    "tables/scaled_significance.*",
    "tables/reliability.*",
    "figures/*/*/reliability.*",
)


def run_in_folder(path: Path) -> tuple[tuple[Any, ...], tuple[Any, ...] | None] | None:
    """The run and any budget that a predictions file of format 1 is of, as its path tells them."""
    if not (match := _RUN_FOLDER.search(path.absolute().as_posix())):
        return None
    spent_on, size, *system, seed = match.groups()
    return (*system, int(seed)), (spent_on, int(size)) if spent_on else None


def study_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """A config's top-level keys under today's names."""
    renamed = {"flag_precision": "precision", "flag_recall": "recall"}
    return {renamed.get(key, key): value for key, value in keys.items()}


def model_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """A model's keys with its `kind`, which `finetune` and `l2` used to imply."""
    current = {key: value for key, value in keys.items() if key != "finetune"}
    if keys.get("finetune") and keys.get("like") != "finetuned":
        current = _FINETUNE | current
        if keys.get("name") == "finetuned":  # the name did not bring the built-in model's settings
            current.setdefault("like", "mlp")
    if not keys.get("kind"):
        current.pop("kind", None)
        if keys.get("finetune") or keys.get("l2"):
            current["kind"] = "finetuned" if keys.get("finetune") else "linear"
    return current


def model_of_pickle(model: str | dict[str, Any]) -> dict[str, Any]:
    """The keys of the model that a classifier of an earlier release named, as it was then."""
    keys = {"name": model} if isinstance(model, str) else model
    was_tuned = (keys.get("like") or keys.get("name")) in ("tuned", "tuned_ats")
    return ({"neighbours": True, "heads": 2, "folds": 1} if was_tuned else {}) | keys


def threshold_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """A stored threshold's keys. One whose aim was out of reach was set for the best F1."""
    return keys if keys.get("reachable") is None else keys | {"aim": "best F1"}


def study_of_train(out: Path) -> tuple[Path, Path]:
    """The config and the folder of items tables that `train` kept up to format 3."""
    return out / "study/.snakemake/dissensus.yaml", out / "study/results/items"


def written_without_manifest(path: Path) -> bool:
    """Whether an earlier release wrote this file, and nobody is known to have edited it since.

    Those releases kept no manifest. A page noted the digests of the tables beside it, a config
    began with its own digest, and a model's folder was known by its file of evidence.
    """
    for page in (path.with_name("audit.html"), path.with_name("estimate.html")):
        note = page.is_file() and re.search(rb"<!-- dissensus \w+ ([\w ]*)-->", page.read_bytes())
        if note and (path == page or _sha256(path).encode() in note[1]):
            return True
    if path.name == "config.yaml":
        header, _, body = path.read_bytes().partition(b"\n")
        digest = hashlib.blake2b(body, digest_size=8).hexdigest()
        return header == f"{_CONFIG_HEADER} ({digest}).".encode()
    models = [folder.parent for folder in path.parents if folder.name == "encoder"]
    models += [path.parent] if _MODEL_FILE.fullmatch(path.name) else []
    return any(map(_is_model_without_manifest, models))


def _is_model_without_manifest(folder: Path) -> bool:
    manifest, evidence = folder / ".dissensus.json", folder / "evidence.safetensors"
    is_listed = manifest.exists() and evidence.name.encode() in manifest.read_bytes()
    return evidence.is_file() and not is_listed


def encoder_digests(folder: Path) -> list[str]:
    """What an encoder's revision rested on while a file such as Thumbs.db still counted."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [_sha256(path) for path in files if "/." not in f"/{path.relative_to(folder)}"]


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class _Pickled:
    """Stands in for any record of an old pickle, and keeps its fields."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.fields = state.get("__dict__", state)  # pydantic nests them


def _as_json(value: Any) -> Any:
    """A record of an old pickle as model.json would hold it."""
    if isinstance(value, _Pickled):
        return _as_json(value.fields)
    if hasattr(value, "_asdict"):
        return _as_json(value._asdict())
    if isinstance(value, dict):
        return {key: _as_json(inner) for key, inner in value.items()}
    return value


def _old_predictor(stored: _Pickled) -> Any:
    """The model that an old pickle holds, opened from the files that it would have been saved
    as."""
    from safetensors.numpy import save

    record = {"format_version": 2, **_as_json(stored.fields["record"]), "checksums": {}}
    later_seeds = [f"model.seed{seed}.safetensors" for seed in record["seeds"][1:]]
    names = ["model.onnx", "tokenizer.json"] if record.get("onnx") else ["model.safetensors"]
    files = dict(zip(names + later_seeds, stored.fields["weights"], strict=False))
    files["evidence.safetensors"] = save(stored.fields["evidence"])
    files["model.json"] = json.dumps(record).encode()
    return import_module("dissensus").load(files)


# The modules that old pickles name. The classes of these still exist, and lie elsewhere.
_MOVED = {
    "dissensus.api.estimator": "dissensus.api.classifier",
    "dissensus.config.models": "dissensus.training.settings",
    "dissensus.models.fitted": "dissensus.training.interface",
    "dissensus.models.network": "dissensus.training.network",
    "dissensus.models.preparation": "dissensus.training.preprocessing",
    "dissensus.serving.questions": "dissensus.model.several_questions",
}
# The classes of these were records, whose fields are all that is needed.
_GONE = [
    "dissensus.annotators.personal",
    "dissensus.encoders.pretrained",
    "dissensus.metrics.assessment",
    "dissensus.metrics.promises",
    "dissensus.metrics.threshold",
    "dissensus.metrics.worth",
    "dissensus.serving.export",
    "dissensus.serving.predictor",
    "dissensus.serving.record",
]
_OLD_PACKAGES = {name.rpartition(".")[0] for name in (*_MOVED, *_GONE)}


class OldModules:
    """An import hook that lets `pickle.load` find the classes that earlier releases named."""

    @classmethod
    def install(cls) -> None:
        """Add it behind Python's own finders, so that it is asked only for what is missing."""
        sys.meta_path.append(cls())

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        """An empty package for an old module's name; nothing for any other."""
        loader: Any = self
        is_old = name in (*_MOVED, *_GONE, *_OLD_PACKAGES)
        return ModuleSpec(name, loader, is_package=True) if is_old else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make the module."""

    def exec_module(self, module: ModuleType) -> None:
        """Let the module answer for the name of any class."""

        def find_class(name: str) -> Any:
            if not name[0].isupper():
                raise AttributeError(f"{module.__name__} is gone; CHANGELOG.md has the new names.")
            if module.__name__ in _MOVED:
                moved = import_module(_MOVED[module.__name__])
                return getattr(moved, name.replace("Preparation", "Preprocessing"))
            return _old_predictor if name == "Predictor" else _Pickled

        vars(module)["__getattr__"] = find_class
