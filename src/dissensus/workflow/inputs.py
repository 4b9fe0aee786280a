"""The input functions of the rules: the files that depend on the study, and on no pattern alone."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from dissensus.core.labels import label_named
from dissensus.core.losses import TWINS
from dissensus.core.runs import Condition, Run, Scope
from dissensus.study import paths
from dissensus.study.analyses import ANALYSES
from dissensus.study.papers import PaperOutput
from dissensus.study.report.figures import FIGURES
from dissensus.training.budgets import BudgetPlan
from dissensus.training.datasets import DatasetEntry
from dissensus.workflow.job import Wildcards
from dissensus.workflow.plan import Plan
from dissensus.workflow.shards import item_shards

Paths = list[str]  # empty where a job does without that input


class Inputs:
    """Methods that take `w` take a job's wildcards. `checkpoints` is Snakemake's object."""

    def __init__(self, plan: Plan, checkpoints: Any) -> None:
        self._plan, self._study, self._checkpoints = plan, plan.study, checkpoints

    def downloads(self, w: Wildcards) -> Paths:
        """The dataset's files that are fetched. The user's own files are among the settings."""
        dataset = self._plan.dataset(w)
        fetched = [name for name in dataset.paths if name in dataset.sources]
        return [paths.RAW.format(dataset=dataset.origin, file=name) for name in fetched]

    def ratings(self, w: Wildcards) -> str:
        """The ratings, with the annotators' groups if the dataset names any."""
        pattern = paths.COLUMNS if self._plan.dataset(w).by_annotator else paths.RATINGS
        return pattern.format_map(w)

    def columns(self, w: Wildcards) -> str | Paths:
        """The ratings with the columns of a breakdown, if the dataset names any."""
        dataset = self._plan.dataset(w)
        return paths.COLUMNS.format_map(w) if dataset.by or dataset.by_annotator else []

    def embedded_shards(self, w: Wildcards) -> Paths:
        """The files of each shard of the dataset. Their number is known once it has been read."""
        inputs = self._checkpoints.read.get(dataset=w.dataset).output["inputs"]
        shards = item_shards(Path(inputs), self._plan.shard_size(w))
        return [
            paths.SHARD.format(dataset=w.dataset, encoder=w.encoder, shard=shard) + end
            for shard in range(len(shards))
            for end in paths.SHARD_ENDS.values()
        ]

    def embedded_parts(self, w: Wildcards) -> Paths:
        """The same files of each part of a join."""
        return [
            pattern.format(dataset=w.dataset, encoder=part.name)
            for part in self._plan.encoder(w).parts
            for pattern in (paths.FEATURES, paths.LAYERS, paths.EMBEDDING)
        ]

    def own_model(self, w: Wildcards) -> Paths:
        """The dataset's exported model, if that is the one which predicts the batch."""
        dataset = w.batch.rpartition("/")[0]
        return [paths.MODEL_WRITTEN.format(dataset=dataset)] if dataset else []

    def predicted_shards(self, w: Wildcards) -> Paths:
        """The two files of each shard of a batch. Their number is known once it has been cut."""
        folder = Path(self._checkpoints.cut_batch.get(batch=w.batch).output[0])
        return [
            paths.BATCH_SHARD.format(batch=w.batch, shard=shard) + end
            for shard in range(len(list(folder.glob("*.parquet"))))
            for end in (".parquet", ".json")
        ]

    def previous_question(self, w: Wildcards) -> Paths:
        """The embedding to wait for, so that texts that two questions share are encoded once."""
        before = list(takewhile(lambda other: other.name != w.dataset, self._plan.questions(w)))
        return [paths.EMBEDDING.format(dataset=d.name, encoder=w.encoder) for d in before[-1:]]

    def features(self, w: Wildcards) -> Paths:
        """The items' vectors, and those of the inner layers if the job's model reads them."""
        patterns = (
            [paths.FEATURES, paths.LAYERS] if self._plan.model(w).layers else [paths.FEATURES]
        )
        return [pattern.format_map(w) for pattern in patterns]

    def of_each_encoder(self, *patterns: str) -> Callable[[Wildcards], Paths]:
        """An input function that gives these files of the dataset with each of its encoders."""

        def files(w: Wildcards) -> Paths:
            encoders = self._study.encoders_of(self._plan.dataset(w))
            return [
                own.format(dataset=w.dataset, encoder=e.name) for e in encoders for own in patterns
            ]

        return files

    def label_posterior(self, w: Wildcards) -> str | Paths:
        """The annotator model's posterior, if the run's label is fitted."""
        label = self._plan.condition(w).label
        if not label_named(label).fitted:
            return []
        split = w.seed if self._study.resplit else 0
        return paths.POSTERIOR.format(dataset=w.dataset, label=label, seed=split)

    def soft_targets(self, w: Wildcards) -> Paths:
        """The posteriors that cross_entropy is scored against, if the soft label is fitted."""
        dataset = self._plan.dataset(w)
        label = dataset.soft_label
        if not (label and label_named(label).fitted):
            return []
        seeds = self._study.seeds_of(dataset) if self._study.resplit else [0]
        return [paths.POSTERIOR.format(dataset=w.dataset, label=label, seed=seed) for seed in seeds]

    def twin_run(self, w: Wildcards) -> Paths:
        """The predictions, weights and record of the run whose loss has the same gradients."""
        folder = paths.RUN.format_map(dict(w.items()) | {"loss": TWINS[w.loss]})
        return [f"{folder}/{name}" for name in paths.RUN_FILES.values()]

    def predictions(self, w: Wildcards) -> Paths:
        """The predictions of every run on the job's dataset, with its encoder if it has one."""
        dataset = self._plan.dataset(w)
        has_encoder = hasattr(w, "encoder")
        encoders = [self._plan.encoder(w)] if has_encoder else self._study.encoders_of(dataset)
        return [path for encoder in encoders for path in self._predictions(dataset, encoder.name)]

    def _predictions(self, dataset: DatasetEntry, encoder: str) -> Paths:
        """Each run's predictions. A model with `after` has them once the rule `choose` has run."""

        def best(model: str) -> Condition:
            from dissensus.model.selection import BestCondition  # SciPy is slow to import

            job = self._checkpoints.choose.get(dataset=dataset.name, encoder=encoder, model=model)
            return Condition.parse(BestCondition.read(Path(job.output[0])).condition)

        return _predictions_of(dataset.name, self._study.grid(dataset).runs(encoder, best))

    def weights(self, w: Wildcards) -> Paths:
        """The weights of those runs, in the same order."""
        return [str(Path(path).with_name(paths.WEIGHTS)) for path in self.predictions(w)]

    def outside(self, w: Wildcards) -> Paths:
        """The two files of each of the dataset's models from elsewhere."""
        models = self._study.outside_of(self._plan.dataset(w))
        patterns = paths.OUTSIDE, paths.OUTSIDE_SINGLE
        return [own.format(dataset=w.dataset, model=m.name) for m in models for own in patterns]

    def targets(self, w: Wildcards) -> Paths:
        """For each dataset in `test_on`, the runs' logits for its items, and those items."""
        return [
            path
            for target in self._plan.dataset(w).test_on
            for path in (
                paths.TRANSFER.format(dataset=w.dataset, encoder=w.encoder, target=target),
                paths.ITEMS.format(dataset=target),
            )
        ]

    def finetuned_encoder(self, w: Wildcards) -> Paths:
        """The record of the job's encoder, if any of the dataset's models trains it."""
        is_trained = self._study.grid(self._plan.dataset(w)).finetuned
        return [paths.PRETRAINED.format_map(w)] if is_trained else []

    def model_predictions(self, w: Wildcards) -> Paths:
        """The predictions of the job's model, at each of its conditions."""
        runs = self._study.grid(self._plan.dataset(w)).runs(self._plan.encoder(w).name)
        model = self._plan.model(w).name
        return _predictions_of(w.dataset, [run for run in runs if run.model == model])

    def budget_predictions(self, w: Wildcards) -> Paths:
        """The predictions of the runs on each smaller budget, and then on all the ratings."""
        runs = self._study.budget_runs(self._plan.dataset(w), self._plan.encoder(w).name)
        planned = self._checkpoints.plan_budget.get(dataset=w.dataset).output[0]
        pattern = f"{paths.BUDGET_RUN}/{paths.PREDICTIONS}"
        smaller = [
            pattern.format(dataset=w.dataset, purchase=purchase, size=size, **run._asdict())
            for purchase in ("ratings", "items")
            for size in BudgetPlan.read(Path(planned)).sizes
            for run in runs
        ]
        return smaller + _predictions_of(w.dataset, runs)

    def all_predictions(self) -> list[Callable[[Wildcards], Paths]]:
        """An input function for each dataset and encoder, so none waits for another's
        checkpoint."""

        def of_block(dataset: str, encoder: str, _: Wildcards) -> Paths:
            w = SimpleNamespace(dataset=dataset, encoder=encoder)
            return self.predictions(w) + (self.budget_predictions(w) if self._study.budget else [])

        return [partial(of_block, *block) for block in self._plan.blocks()]

    def folds(self, scope: Scope) -> Callable[[Wildcards], str]:
        """The cross-fitted predictions: of `all` the items, or of those `seen` in training."""

        def file(w: Wildcards) -> str:
            run = self._study.grid(self._plan.dataset(w)).fold_run
            pattern = f"{paths.FOLD_RUN}/{paths.PREDICTIONS}"
            return pattern.format(dataset=w.dataset, scope=scope, **run._asdict())

        return file

    def figure_tables(self, w: Wildcards) -> Paths:
        """The partial tables that a figure is drawn from."""
        return [paths.partial_table(table).format_map(w) for table in FIGURES[w.figure].tables]

    def figure_items(self, w: Wildcards) -> str | Paths:
        """The items, for the figure that is drawn from no table."""
        return [] if FIGURES[w.figure].tables else paths.ITEMS.format_map(w)

    def partial_tables(self, analysis: str) -> Paths:
        """The tables that an analysis shows, of every dataset and encoder that wants it."""
        patterns = map(paths.partial_table, ANALYSES[analysis].shown_tables)
        return self._plan.expand(*patterns, analysis=analysis)

    def of_paper_output(self, entry: PaperOutput) -> dict[str, str | Paths]:
        """The datasets' summaries, the partial tables and any items that a paper's output shows."""
        blocks = [(dataset.name, encoder) for dataset, encoder in self._plan.paper_blocks(entry)]
        datasets = list(dict.fromkeys(dataset for dataset, _ in blocks))
        return {
            "summaries": [paths.SUMMARY.format(dataset=dataset) for dataset in datasets],
            "tables": [
                paths.partial_table(table).format(dataset=dataset, encoder=encoder)
                for table in entry.tables
                for dataset, encoder in blocks
            ],
            "items_table": paths.ITEMS.format(dataset=datasets[0])
            if entry.needs_items and datasets
            else [],
        }


def _predictions_of(dataset: str, runs: list[Run]) -> Paths:
    pattern = f"{paths.RUN}/{paths.PREDICTIONS}"
    return [pattern.format(dataset=dataset, **run._asdict()) for run in runs]
