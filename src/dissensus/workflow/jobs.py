"""The settings and the code of each rule's jobs. A job is stale when either has changed.

The Snakefile imports this module, so it imports no stage, and neither torch nor pandas.
"""

from pathlib import Path

from dissensus.core import locations
from dissensus.core.labels import label_named
from dissensus.core.losses import TWINS
from dissensus.core.own_parts import OwnPart
from dissensus.reading.catalogue.download import mirrored
from dissensus.reading.settings import INPUT_KINDS
from dissensus.study import paths
from dissensus.study.analyses import ANALYSES
from dissensus.study.papers import PAPERS
from dissensus.study.report.figures import FIGURES, drawing
from dissensus.study.settings import ComparisonSettings, MetricSettings, Study
from dissensus.training.datasets import DatasetEntry
from dissensus.training.settings import MODEL_KINDS
from dissensus.workflow.job import (
    BEFORE_TRAINING,
    PACKAGE,
    Code,
    Job,
    Settings,
    UserPath,
    Wildcards,
)
from dissensus.workflow.plan import Plan, encoder_folder, listed

PUBLISHED_VALUES = tuple(sorted(locations.PUBLISHED.glob("*.csv")))


def _dataset_name(plan: Plan, w: Wildcards) -> Settings:
    return {"dataset": w.dataset}


def _scoring_settings(plan: Plan, w: Wildcards) -> Settings:
    """The dataset's name, and the settings that decide a metric's value."""
    dataset = plan.dataset(w)
    scoring = MetricSettings(
        dataset.positive_from, dataset.soft_label, plan.study.ece_bins, plan.study.select_by
    )
    return {"dataset": w.dataset, "scoring": scoring}


def _download_settings(plan: Plan, w: Wildcards) -> Settings:
    """Where the file comes from, and its copy in the mirror if there is one."""
    users = (dataset for dataset in plan.study.datasets if dataset.origin == w.dataset)
    source = (next(users, None) or plan.dataset(w)).sources[w.file]
    local = mirrored(plan.study.mirror, w.dataset, w.file, source)
    return {"dataset": w.dataset, "source": source, "local": local and UserPath(local, (local,))}


def _read_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    return {
        "dataset": w.dataset,
        "reading": dataset.reading,
        "kind": dataset.kind,
        "sides": dataset.file_sides,
        "files": [plan.source(dataset, name) for name in dataset.files],
        "texts": dataset.texts and plan.source(dataset, dataset.texts),
        "media": [plan.source(dataset, name) for name in dataset.media],
    }


def _columns_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    people = dataset.annotators and plan.source(dataset, dataset.annotators)
    named = {"by": dataset.by, "by_annotator": dataset.by_annotator, "annotators": people}
    return _read_settings(plan, w) | named


DOWNLOAD = Job("download:download", _download_settings, BEFORE_TRAINING, untracked=("cache",))
READ = Job("read:read", _read_settings, BEFORE_TRAINING)
COLUMNS = Job("read:columns", _columns_settings, BEFORE_TRAINING)


def _split_settings(plan: Plan, w: Wildcards) -> Settings:
    """With resplit each run draws its own split, and the items table shows the first seed's."""
    study, dataset = plan.study, plan.dataset(w)
    seed = study.seeds_of(dataset)[0] if study.resplit else study.split_seed
    return {"dataset": w.dataset, "seed": seed, "shares": dataset.shares}


def _summary_settings(plan: Plan, w: Wildcards) -> Settings:
    return {key: getattr(plan.dataset(w), key) for key in ("positive_from", "credit", "replace")}


def _fit_label_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"dataset": w.dataset, "label": w.label, "seed": int(w.seed), "redraw": plan.redraw(w)}


SPLIT = Job("split:split", _split_settings, BEFORE_TRAINING)
SUMMARY = Job("split:summary", _summary_settings, BEFORE_TRAINING)
FIT_LABEL = Job("split:fit_label", _fit_label_settings, BEFORE_TRAINING)
PLAN_BUDGET = Job("split:plan_budget", {}, BEFORE_TRAINING)


def _fetch_settings(plan: Plan, w: Wildcards) -> Settings:
    """An encoder's folder, if it has one, counts by its contents alone."""
    encoder = plan.encoder(w)
    folder = encoder_folder(encoder)
    return {"encoder": encoder.model_copy(update={"model": ""} if folder else {}), "folder": folder}


def _gather_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"dataset": w.dataset, "encoder": w.encoder, "shard_size": plan.shard_size(w)}


def _embed_settings(plan: Plan, w: Wildcards) -> Settings:
    """Ready features are copied as a whole, and have no shard."""
    dataset = plan.dataset(w)
    media = [plan.source(dataset, name) for name in dataset.media]
    shard = {"shard": int(w.shard)} if hasattr(w, "shard") else {"shard_size": None}
    files = {"media": media, "folder": encoder_folder(plan.encoder(w))}
    return _gather_settings(plan, w) | files | shard


def _embed_code(plan: Plan, w: Wildcards) -> Code:
    """The encoder of the dataset's kind of input."""
    kind = plan.dataset(w).kind
    encoder = INPUT_KINDS[kind].encoder
    return Code((encoder,) if encoder else (), labels=(), input_kinds=(kind,))


FETCH_ENCODER = Job("download:fetch_encoder", _fetch_settings, BEFORE_TRAINING)
EMBED = Job("embed:embed", _embed_settings, _embed_code, untracked=("cache", "hardware"))
GATHER = Job("embed:gather", _gather_settings, BEFORE_TRAINING, untracked=("cache",), gathers=EMBED)
JOIN_ENCODERS = Job("embed:join", {}, BEFORE_TRAINING)


def _train_settings(plan: Plan, w: Wildcards) -> Settings:
    model, condition = plan.model(w), plan.condition(w)
    settings = {
        "dataset": w.dataset,
        "run": (w.encoder, w.model, *condition, int(w.seed)),
        "model": model.recipe,
        "redraw": plan.redraw(w),
        "positive_from": plan.dataset(w).positive_from
        if label_named(condition.label).binary
        else None,
    }
    if hasattr(w, "purchase"):
        settings["budget"] = (w.purchase, int(w.size))
    if hasattr(w, "scope"):
        settings |= {"scope": w.scope, "redraw": None}
    if model.implementation.trains_encoder:
        settings["folder"] = encoder_folder(plan.encoder(w))
    if _own_roots(plan, w):
        settings["loss_folder"] = UserPath(_loss_folder(plan))
    return settings


def _nameless_settings(plan: Plan, w: Wildcards) -> Settings:
    settings = _train_settings(plan, w)
    model = settings["model"].model_copy(update={"name": ""})
    return settings | {"dataset": "", "run": settings["run"][2:], "model": model}


def _train_code(plan: Plan, w: Wildcards) -> Code:
    """The run's own label, loss and kind of model; and the encoder, if it is trained too."""
    kind, condition = plan.model(w).implementation, plan.condition(w)
    roots = [f"{kind.module}:fit"]
    if kind.trains_encoder:
        roots.append(str(INPUT_KINDS[plan.dataset(w).kind].encoder))
    own = _own_roots(plan, w)
    return Code(
        (*roots, *own),
        folder=_loss_folder(plan) if own else None,
        labels=(condition.label,),
        losses=(condition.loss,),
        input_kinds=(),
    )


def _own_roots(plan: Plan, w: Wildcards) -> list[str]:
    """The user's own label, loss and network that a run uses, as module:name."""
    network = plan.model(w).network
    parts = [*plan.condition(w).own_parts, *([OwnPart.parse(network)] if network else [])]
    return [part.function for part in parts]


def _loss_folder(plan: Plan) -> Path:
    return Path(plan.study.loss_folder or ".").absolute()


def _twin_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"run": (w.encoder, w.model, *plan.condition(w), int(w.seed))}


def _twin_code(plan: Plan, w: Wildcards) -> Code:
    return Code(labels=(), losses=(w.loss, TWINS[w.loss]))


TRAIN = Job(
    "train:train",
    _train_settings,
    _train_code,
    untracked=("cache", "hardware", "digest"),
    nameless=_nameless_settings,
)
FINETUNE = TRAIN._replace(stage="train:finetune")
TWIN = Job("twin:twin", _twin_settings, _twin_code)
CHOOSE = Job("analyse:choose", _dataset_name)


def _audit_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    return {"dataset": w.dataset, "question": dataset.asked, "positive_from": dataset.positive_from}


def _export_settings(plan: Plan, w: Wildcards) -> Settings:
    study, dataset = plan.study, plan.dataset(w)
    return _scoring_settings(plan, w) | {
        "finetuned": study.finetuned,
        "loss_folder": UserPath(_loss_folder(plan)),
        "targets": study.risk_targets,
        "media": [plan.source(dataset, name) for name in dataset.media if dataset.kind == "image"],
        "folders": {
            encoder.name: list(map(encoder_folder, encoder.singles))
            for encoder in study.encoders_of(dataset)
        },
        "facts": {
            "credit": dataset.credit,
            "replace": dataset.replace,
            "resplit": study.resplit,
            "question": dataset.asked,
            "questions": [question.asked for question in plan.questions(w)],
        },
    }


_FRAME = PACKAGE / "render/frame.html"
AUDIT = Job(
    "annotators:audit", _audit_settings, Code(files=(_FRAME, PACKAGE / "annotators/audit.html"))
)
PERSONAL = Job("annotators:personal", _dataset_name)
EXPORT = Job("export:export", _export_settings, Code(files=(PACKAGE / "model/model_card.md",)))


def _batch_settings(plan: Plan, w: Wildcards) -> Settings:
    """A model from elsewhere counts by its records, which hold the checksums of its other files."""
    batch, dataset = plan.batch(w), w.batch.rpartition("/")[0]
    model: str | UserPath = plan.prefix + paths.MODEL.format(dataset=dataset)
    if batch.model:
        patterns = ("", "*/", "current/*/", "results/models/*/")
        records = [
            own for start in patterns for own in Path(batch.model).glob(f"{start}model.json")
        ]
        model = UserPath(Path(batch.model), tuple(sorted(records)))
    return {
        "model": model,
        "file": UserPath(Path(batch.path), (Path(batch.path),)),
        "images": batch.images and listed(Path(batch.images), "image"),
    }


def _cut_settings(plan: Plan, w: Wildcards) -> Settings:
    own = {"reading": plan.batch(w).reading, "most": plan.study.shard_size}
    return {key: value for key, value in _batch_settings(plan, w).items() if key != "images"} | own


def _predict_settings(plan: Plan, w: Wildcards) -> Settings:
    checks = plan.batch(w).model_dump(include={"allow_drift", "spot_check"})
    return _batch_settings(plan, w) | checks | {"shard": int(getattr(w, "shard", 0))}


def _collect_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"name": w.batch, "model": _batch_settings(plan, w)["model"]}


# A model may be of any kind, and have any encoder.
_ANY_MODEL = Code(
    roots=(
        *(f"{kind.module}:load" for kind in MODEL_KINDS.values()),
        *(kind.encoder for kind in INPUT_KINDS.values() if kind.encoder),
    )
)
CUT_BATCH = Job("predict:cut", _cut_settings)
PREDICT = Job("predict:predict", _predict_settings, _ANY_MODEL, untracked=("hardware",))
COLLECT = Job("predict:collect", _collect_settings, gathers=PREDICT)


def _validate_settings(plan: Plan, w: Wildcards) -> Settings:
    return {
        "scoring": _scoring_settings(plan, w)["scoring"],
        "calibrators": plan.study.calibrators,
        "loss_folder": UserPath(_loss_folder(plan)),
    }


def _transfer_settings(plan: Plan, w: Wildcards) -> Settings:
    folders = {
        "folder": encoder_folder(plan.encoder(w)),
        "loss_folder": UserPath(_loss_folder(plan)),
    }
    return {"target": w.target} | folders


VALIDATE_RUNS = Job("analyse:validate_runs", _validate_settings)
TRANSFER = Job("transfer:transfer", _transfer_settings, _ANY_MODEL)


def analysis(name: str) -> Job:
    """The job of one analysis of one dataset and encoder. It gets only what its entry `needs`."""
    needs, function = ANALYSES[name].needs, f"dissensus.study.analyses.{name}:tables"

    def settings(plan: Plan, w: Wildcards) -> Settings:
        study, dataset = plan.study, plan.dataset(w)
        swept = study.swept_conditions(dataset)
        targets = {other.name: other.positive_from for other in study.datasets}
        optional = {
            "draws": study.bootstrap_draws,
            "temperatures": study.temperatures,
            # With `resplit`, the annotators' terms have met the other seeds' test items.
            "single": study.per_annotator and not study.resplit,
            "transfers": {name: targets[name] for name in dataset.test_on},
            "own_metrics": study.metrics,
            "comparison": _comparison_settings(study, dataset),
        }
        return (
            _scoring_settings(plan, w)
            | {
                "analysis": function,
                "encoder": w.encoder,
                "swept": swept,
                "calibrators": study.calibrators if "runs" in needs else [],
                "loss_folder": UserPath(_loss_folder(plan)),
            }
            | {key: value for key, value in optional.items() if key in needs}
        )

    def code(plan: Plan, w: Wildcards) -> Code:
        metrics = plan.study.metrics if "own_metrics" in needs else []
        own = tuple(OwnPart.parse(metric).function for metric in metrics)
        return Code((function, *own), folder=_loss_folder(plan) if own else None)

    return Job("analyse:analyse", settings, code)


def _comparison_settings(study: Study, dataset: DatasetEntry) -> ComparisonSettings:
    further = [*study.metrics, *study.table_metrics, *filter(None, [dataset.official_metric])]
    return ComparisonSettings(study.baseline, study.test_metrics, further, bool(study.published))


def _outside_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset, model = plan.dataset(w), plan.outside_model(w)
    return {
        "name": model.name,
        "file": UserPath(Path(model.predictions), (Path(model.predictions),)),
        "probability": model.probability,
        "answer": model.answer,
        "reading": dataset.reading,
        "positive_from": dataset.positive_from,
    }


OUTSIDE = Job("outside:outside", _outside_settings)


def joined_tables(name: str) -> Job:
    """The job that joins one analysis's tables over all datasets and encoders."""

    def settings(plan: Plan, w: Wildcards) -> Settings:
        return {"look": plan.look, "analysis": name, "blocks": plan.blocks(name)}

    module = f"dissensus.study.analyses.{name}"
    return Job(
        "tables:join_tables", settings, Code((f"{module}:text_tables", f"{module}:sentences"))
    )


DATASET_TABLE = Job(
    "tables:dataset_table",
    lambda plan, w: {"datasets": [dataset.name for dataset in plan.study.datasets]},
)


def _look(plan: Plan, w: Wildcards) -> Settings:
    return {"look": plan.look}


def _figure_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"name": w.figure, "look": plan.look}


MAIN_TABLE = Job("tables:main_table", _look)
TRANSFER_FIGURE = Job("report:transfer_figure", _look)


def _report_settings(plan: Plan, w: Wildcards) -> Settings:
    study = plan.study
    return {
        "look": plan.look,
        "encoders": {d.name: [e.name for e in study.encoders_of(d)] for d in study.datasets},
        "analyses": {dataset.name: plan.analyses(dataset) for dataset in study.datasets},
    }


_REPORT_CODE = Code(
    roots=(*(f"dissensus.study.analyses.{name}" for name in ANALYSES), *map(drawing, FIGURES)),
    files=(_FRAME, PACKAGE / "study/report/report.html"),
)
FIGURE = Job("report:figure", _figure_settings, lambda plan, w: Code((drawing(w.figure),)))
REPORT = Job("report:report", _report_settings, _REPORT_CODE)


def paper_output(plan: Plan, paper: str, name: str) -> Job:
    """The job of the table or figure that has this name in the paper."""
    entry, function = PAPERS[paper][name], f"dissensus.study.papers.{paper}:{name}"
    datasets = {dataset.name: dataset for dataset, _ in plan.paper_blocks(entry)}
    pictured = [d for d in datasets.values() if entry.needs_items and d.kind == "image"]
    settings = {
        "make": function,
        "datasets": list(datasets),
        "aliases": plan.aliases,
        "look": plan.look._replace(metric=None, calibrator="none"),  # as the paper has them
        "media": [plan.source(dataset, dataset.media[0]) for dataset in pictured],
    }
    return Job("paper:paper_output", settings, Code((function,), files=PUBLISHED_VALUES))
