"""From a dataset's texts to its features."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from dissensus import embeddings, parquet, storage
from dissensus.encoders import TextEncoder
from dissensus.settings import Encoder


def embed(
    *, encoder: Encoder, folder: Path | None, inputs: Path, cache: Path, out: Path, record: Path
) -> None:
    resolved = TextEncoder.resolve(
        encoder.model_copy(update={"model": str(folder or encoder.model)})
    )
    found = embeddings.embed(resolved, parquet.read_items(inputs).fields, cache)
    print(
        f"{inputs.stem}: {encoder.name} encoded {found.encoded:,} new texts of {found.texts:,}; "
        f"{found.truncated:,} were cut to its length limit"
    )
    with storage.atomic(out) as temporary, temporary.open("wb") as file:
        np.save(file, found.features)
    counts = {"texts": found.texts, "encoded": found.encoded, "truncated": found.truncated}
    storage.write_json(record, {"encoder": asdict(resolved), **counts})
