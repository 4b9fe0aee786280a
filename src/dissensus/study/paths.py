"""Where a study keeps its files. docs/reference/files.md says what each holds."""

from pathlib import Path

RAW = "results/raw/{dataset}/{file}"
RATINGS = "results/ratings/{dataset}.parquet"
INPUTS = "results/inputs/{dataset}.parquet"
COLUMNS = "results/columns/{dataset}.parquet"
ITEMS = "results/items/{dataset}.parquet"
SUMMARY = "results/summaries/{dataset}.json"
POSTERIOR = "results/labels/{dataset}/{label}/split{seed}.parquet"
PRETRAINED = "results/encoders/{dataset}/{encoder}.json"
FEATURES = "results/embeddings/{dataset}/{encoder}.npy"
LAYERS = "results/embeddings/{dataset}/{encoder}/layers.npy"
EMBEDDING = "results/embeddings/{dataset}/{encoder}.json"
SHARD = "results/shards/embeddings/{dataset}/{encoder}/{shard}"  # the start of its files' names
SHARD_ENDS = {"features": ".npy", "layers": ".layers.npy", "record": ".json"}
RUN_NAME = "{encoder}/{model}/{label}/{loss}/seed{seed}"
RUN = f"results/runs/{{dataset}}/{RUN_NAME}"
BUDGET_RUN = f"results/budget/{{dataset}}/{{purchase}}{{size}}/{RUN_NAME}"
FOLD_RUN = f"results/folds/{{dataset}}/{{scope}}/{RUN_NAME}"
OUTSIDE = "results/outside/{dataset}/{model}.parquet"
OUTSIDE_SINGLE = "results/outside/{dataset}/{model}/annotators.parquet"
TRANSFER = "results/transfer/{dataset}/{encoder}/{target}.parquet"
PERSONAL = "results/personal/{dataset}.json"
AUDIT = "results/audit/{dataset}"
EVALUATION = "results/evaluation/{dataset}/{encoder}"
ERRORS = f"{EVALUATION}/errors.parquet"
TRANSFER_FIGURE = "results/figures/transfer.{kind}"
MODEL = "results/models/{dataset}"
# Snakemake deletes a rule's outputs, so of these two folders only a hidden file is an output.
AUDIT_WRITTEN, MODEL_WRITTEN = f"{AUDIT}/.written", f"{MODEL}/.written"
# A `batch` is the name of a file to be predicted, after that of any dataset and a slash.
BATCH, BATCH_SHARD = "results/shards/rows/{batch}", "results/shards/predictions/{batch}/{shard}"
PREDICTED, PREDICTED_NOTE = (
    "results/predictions/{batch}.parquet",
    "results/predictions/{batch}.json",
)
LAYOUT = "layout.json"  # in a batch's folder, beside each shard's rows
OUTDATED = "results/outdated"  # what an earlier release wrote, and no rule renews
REPORT = "results/report.html"
OVERVIEW = "results/summary.txt"

# In a run's folder.
PREDICTIONS, WEIGHTS, RUN_RECORD = "predictions.parquet", "model.safetensors", "run.json"
RUN_FILES = {"predictions": PREDICTIONS, "weights": WEIGHTS, "record": RUN_RECORD}

CACHE = "results/cache"  # it is no rule's output, so it outlives a rerun
DOWNLOAD_CACHE, VECTOR_CACHE, RUN_CACHE = "downloads", "embeddings", "runs"  # within it


EFFECTIVE_CONFIG = Path(".snakemake/dissensus.yaml")  # as last run, with the flags applied
FILE_DIGESTS = Path(".snakemake/dissensus/digests.json")
CARD_LOCKS = Path(".snakemake/dissensus/cards")
ENVIRONMENTS = Path(".snakemake/dissensus/envs")
# It lies among Snakemake's records of past jobs. If those are lost it is made anew, and being
# newer than every result, it has them all checked again.
TRACKED_SINCE = Path(".snakemake/dissensus/tracked")


def partial_table(table: str) -> str:
    """The rows of one dataset and encoder in one of the study's tables."""
    return f"{EVALUATION}/{table}.parquet"
