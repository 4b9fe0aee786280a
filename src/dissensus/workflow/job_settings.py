"""Each job's settings, by the names that its stage takes, and the code that only it runs.

They hold only what changes the job's output: nothing about threads or devices, and of a user's
files only the contents. Methods that take `w` take a job's wildcards.
"""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from dissensus.analyses import ANALYSES
from dissensus.config import locations
from dissensus.config.dataset import INPUT_KINDS, Dataset
from dissensus.config.encoders import Encoder
from dissensus.core.labels import LABELS
from dissensus.core.losses import TWINS
from dissensus.encoders.pretrained import folder_files
from dissensus.ratings import download
from dissensus.ratings.archives import files_under
from dissensus.report.figures import FIGURES, drawing
from dissensus.report.papers import PAPERS
from dissensus.workflow import paths
from dissensus.workflow.tracking import Code, UserPath
from dissensus.workflow.wiring import Wiring

Settings = dict[str, Any]
_PACKAGE = Path(str(files("dissensus")))


def _using(**entries: tuple[str, ...]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    return tuple((dict(Code().entries) | {"LABELS": ()} | entries).items())


# The jobs before training check names against these tables, and run none of their entries.
BEFORE_TRAINING = Code(entries=_using())
EXPORT = Code(files=(_PACKAGE / "serving" / "model_card.md",))
PUBLISHED = Code(files=tuple(sorted(locations.PUBLISHED.glob("*.csv"))))
AUDIT = Code(files=tuple(_PACKAGE / "report" / name for name in ("frame.html", "audit.html")))
REPORT = Code(
    roots=(*(f"dissensus.analyses.{name}" for name in ANALYSES), *map(drawing, FIGURES)),
    files=(
        *(_PACKAGE / "report" / name for name in ("frame.html", "report.html")),
        *PUBLISHED.files,
    ),
)


class JobSettings:
    """A method for each rule, or for several that take the same."""

    def __init__(self, plan: Wiring, prefix: str = "") -> None:
        """`prefix` is what a Snakemake module puts before the workflow's paths."""
        self._plan, self._study, self._prefix = plan, plan.study, prefix

    def download(self, w: Any) -> Settings:
        """Where the file comes from, and its copy in the mirror if there is one."""
        named = (each for each in self._study.datasets if each.origin == w.dataset)
        source = (next(named, None) or self._plan.dataset(w)).sources[w.file]
        local = download.mirrored(self._study.mirror, w.dataset, w.file, source)
        return {
            "dataset": w.dataset,
            "source": source,
            "local": local and UserPath(local, (local,)),
        }

    def read(self, w: Any) -> Settings:
        """The dataset's files, and how they are read."""
        dataset = self._plan.dataset(w)
        return {
            "dataset": w.dataset,
            "reading": dataset.reading,
            "kind": dataset.kind,
            "sides": dataset.file_sides,
            "files": [self._placed(dataset, name) for name in dataset.files],
            "texts": dataset.texts and self._placed(dataset, dataset.texts),
            "media": [self._placed(dataset, name) for name in dataset.media],
        }

    def columns(self, w: Any) -> Settings:
        """The same, with the columns of a breakdown."""
        dataset = self._plan.dataset(w)
        people = dataset.annotators and self._placed(dataset, dataset.annotators)
        named = {"by": dataset.by, "by_annotator": dataset.by_annotator, "annotators": people}
        return self.read(w) | named

    def split(self, w: Any) -> Settings:
        """With resplit each run draws its own split, and the items table shows the first seed's."""
        study, dataset = self._study, self._plan.dataset(w)
        seed = study.seeds_of(dataset)[0] if study.resplit else study.split_seed
        return {"dataset": w.dataset, "seed": seed, "shares": dataset.shares}

    def summary(self, w: Any) -> Settings:
        """What the summary notes beside the ratings."""
        dataset = self._plan.dataset(w)
        return {key: getattr(dataset, key) for key in ("positive_from", "credit", "replace")}

    def audit(self, w: Any) -> Settings:
        """What the page is headed with, and which levels its summary counts as positive."""
        dataset = self._plan.dataset(w)
        return {
            "dataset": w.dataset,
            "question": dataset.asked,
            "positive_from": dataset.positive_from,
        }

    def fit_label(self, w: Any) -> Settings:
        """The annotator model, and the split that it may learn from."""
        return {
            "dataset": w.dataset,
            "label": w.label,
            "seed": int(w.seed),
            "redraw": self._redraw(w),
        }

    def fetch_encoder(self, w: Any) -> Settings:
        """The encoder. Its folder, if it has one, counts by its contents alone."""
        encoder = self._plan.encoder(w)
        folder = _folder(encoder)
        encoder = encoder.model_copy(update={"model": ""} if folder else {})
        return {"encoder": encoder, "folder": folder}

    def embed(self, w: Any) -> Settings:
        """Where the items' files and the encoder's are."""
        folder = _folder(self._plan.encoder(w))
        return {"dataset": w.dataset, "media": self.read(w)["media"], "folder": folder}

    def embed_code(self, w: Any) -> Code:
        """The encoder of the dataset's kind of input."""
        kind = self._plan.dataset(w).kind
        return Code(tuple(filter(None, [INPUT_KINDS[kind].encoder])), _using(INPUT_KINDS=(kind,)))

    def train(self, w: Any) -> Settings:
        """The run, and its budget or its fold if it has one."""
        model, condition = self._plan.model(w), self._plan.condition(w)
        binary = LABELS[condition.label].binary
        settings = {
            "dataset": w.dataset,
            "run": (w.encoder, w.model, *condition, int(w.seed)),
            "model": model.recipe,
            "redraw": self._redraw(w),
            "positive_from": self._plan.dataset(w).positive_from if binary else None,
        }
        if hasattr(w, "purchase"):
            settings["budget"] = (w.purchase, int(w.size))
        if hasattr(w, "fold"):
            settings |= {"fold": (w.scope, int(w.fold)), "redraw": None}
        if model.implementation.trains_encoder:
            settings["folder"] = _folder(self._plan.encoder(w))
        if condition.has_own_loss:
            settings["loss_folder"] = UserPath(self._loss_folder)
        return settings

    def train_code(self, w: Any) -> Code:
        """The run's own label, loss and kind of model."""
        kind, condition = self._plan.model(w).implementation, self._plan.condition(w)
        roots = (f"{kind.module}:fit", *(self.embed_code(w).roots if kind.trains_encoder else ()))
        entries = _using(LABELS=(condition.label,), LOSSES=(condition.loss,), INPUT_KINDS=())
        if condition.has_own_loss:
            return Code((*roots, condition.loss), entries, folder=self._loss_folder)
        return Code(roots, entries)

    def twin(self, w: Any) -> Settings:
        """The run that takes its twin's result."""
        return {"run": (w.encoder, w.model, *self._plan.condition(w), int(w.seed))}

    def twin_code(self, w: Any) -> Code:
        """The two losses."""
        return Code(entries=_using(LOSSES=(w.loss, TWINS[w.loss])))

    def measure(self, w: Any) -> Settings:
        """What every job that scores predictions takes."""
        dataset = self._plan.dataset(w)
        scoring = dataset.positive_from, dataset.soft_label, self._study.ece_bins
        return {"dataset": w.dataset, "scoring": scoring}

    def temperature(self, w: Any) -> Settings:
        """The same, with the grid of temperatures."""
        return self.measure(w) | {"grid": self._study.temperatures}

    def significance(self, w: Any) -> Settings:
        """The same, with the size of the bootstrap."""
        return self.measure(w) | {"draws": self._study.bootstrap_draws}

    def analyse(self, name: str, w: Any) -> Settings:
        """The same, with what an analysis needs."""
        needs = ANALYSES[name].needs
        return self.measure(w) | {
            "analysis": f"dissensus.analyses.{name}:tables",
            "encoder": w.encoder,
            "draws": self._study.bootstrap_draws if "draws" in needs else 0,
            "select_by": self._study.select_by if "runs" in needs else None,
        }

    def export(self, w: Any) -> Settings:
        """How the model is chosen, and what its record notes."""
        study, dataset = self._study, self._plan.dataset(w)
        facts = {"credit": dataset.credit, "replace": dataset.replace, "resplit": study.resplit}
        asked = {"question": dataset.asked, "questions": [d.asked for d in self._plan.siblings(w)]}
        return self.measure(w) | {
            "select_by": study.select_by,
            "finetuned": study.finetuned,
            "precision": study.flag_precision,
            "recall": study.flag_recall,
            "folders": {each.name: _folder(each) for each in study.encoders_of(dataset)},
            "facts": facts | asked,
        }

    def tables(self, **more: Any) -> Settings:
        """What every job that writes LaTeX takes."""
        return {"names": self._study.display_names, **more}

    def figure(self, w: Any) -> Settings:
        """What is drawn, and how."""
        return {"draw": drawing(w.figure), "block": (w.dataset, w.encoder), "look": self._look}

    def figure_code(self, w: Any) -> Code:
        """The function that draws it."""
        return Code((drawing(w.figure),))

    def exhibit(self, paper: str, name: str) -> Settings:
        """Which of a paper's tables or figures it is, and of which datasets."""
        entry = PAPERS[paper][name]
        datasets = {dataset.name: dataset for dataset, _ in self._plan.exhibit_blocks(entry)}
        pictured = [d for d in datasets.values() if entry.needs_items and d.kind == "image"]
        return {
            "make": f"dissensus.report.papers.{paper}:{name}",
            "datasets": list(datasets),
            "aliases": self.aliases,
            "look": self._look,
            "media": [self._placed(each, each.media[0]) for each in pictured],
        }

    def exhibit_code(self, paper: str, name: str) -> Code:
        """The function that makes it, and the published values."""
        return PUBLISHED._replace(roots=(self.exhibit(paper, name)["make"],))

    def report(self) -> Settings:
        """Each dataset's encoders and analyses."""
        study = self._study
        return self.tables(
            encoders={d.name: [e.name for e in study.encoders_of(d)] for d in study.datasets},
            analyses={d.name: self._plan.analyses(d) for d in study.datasets},
            aliases=self.aliases if study.published == "zhang_coltekin" else None,
        )

    @property
    def aliases(self) -> dict[str, str]:
        """A paper's names for our datasets, where they differ."""
        return {d.name: d.published_as for d in self._study.datasets if d.published_as}

    @property
    def _look(self) -> tuple[float, dict[str, str]]:
        return self._study.figure_width, self._study.display_names

    @property
    def _loss_folder(self) -> Path:
        return Path(self._study.loss_folder or ".").absolute()

    def _placed(self, dataset: Dataset, name: str) -> str | UserPath:
        if name in dataset.sources:
            return self._prefix + paths.RAW.format(dataset=dataset.origin, file=name)
        return _listed(Path(name), dataset.kind)

    def _redraw(self, w: Any) -> tuple[float, ...] | None:
        return self._plan.dataset(w).shares if self._study.resplit else None


@cache
def _listed(path: Path, kind: str) -> UserPath:
    return UserPath(path, tuple(files_under(path, kind)) if path.is_dir() else (path,))


def _folder(encoder: Encoder) -> UserPath | None:
    path = Path(encoder.model)
    return UserPath(path, tuple(folder_files(path))) if encoder.model and path.is_dir() else None
