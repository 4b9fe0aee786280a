"""Making a forced job do its work again, where a cache would otherwise answer for it."""

import os
from pathlib import Path

from dissensus.core import storage
from dissensus.core.items import fingerprint
from dissensus.workflow import paths
from dissensus.workflow.plan import Plan
from dissensus.workflow.run_cache import forget_run


def clear_caches(plan: Plan, scripts: set[str], files: set[Path]) -> None:
    """Forget the results of the forced scripts' jobs, and of those that make the forced files."""
    cache = Path(plan.prefix, paths.CACHE)
    for script in scripts & {"train", "finetune"}:
        storage.remove(cache / paths.RUN_CACHE / script)
    for file in files:
        forget_run(cache, file.parent)
    # Datasets share the cached vectors, and only the job knows which are its own.
    for dataset, encoder in plan.blocks():
        outputs = [
            Path(plan.prefix + pattern.format(dataset=dataset, encoder=encoder))
            for pattern in (paths.FEATURES, paths.LAYERS, paths.EMBEDDING)
        ]
        if "embed" in scripts or files & {Path(os.path.relpath(path)) for path in outputs}:
            storage.write_text(request_to_encode_again(cache, outputs[0]), "")


def request_to_encode_again(cache: Path, features: Path) -> Path:
    """The file whose presence tells the job that makes `features` to forget its vectors."""
    return cache / "forced" / fingerprint([str(features)])
