"""The keys of a dataset: where its ratings are, and how they are read. Most are flags too."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import (
    BaseModel,
    Field,
    field_validator,
    model_validator,
)

from dissensus.core import limits
from dissensus.core.errors import listing, quoted
from dissensus.core.items import SHARES
from dissensus.core.scale import Level, Scale, canonical
from dissensus.core.settings import (
    Count,
    LevelName,
    Name,
    Positive,
    Strict,
    Text,
    Texts,
    typed_scale,
)

Side = Literal["train", "validation", "test"]
Shape = Literal["long", "wide", "survey", "list", "counts"]
Repeats = Literal["first", "last", "keep"]
EmptyCells = Literal["none", "unrated"]


class OptionGroup(Enum):
    """The headings of --help, in their order."""

    COLUMNS = "columns (worked out where they are clear)"
    LEVELS = "levels"
    ROWS = "which ratings count"
    QUESTIONS = "several questions, each of which becomes a dataset"
    FILE = "how the file is read"
    INPUTS = "items that are not whole texts"


@dataclass(frozen=True)
class Option:
    """The flag is the key with hyphens. One with no `metavar` and no `choices` is a switch."""

    section: OptionGroup
    metavar: str | None
    help: str
    repeatable: bool = False
    choices: tuple[str, ...] | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The keywords for argparse's `add_argument`. A flag that is not given is None."""
        if not (self.metavar or self.choices):
            return {"action": "store_true", "default": None, "help": self.help}
        return {
            "action": "append" if self.repeatable else "store",
            "metavar": self.metavar,
            "choices": self.choices,
            "type": int if self.metavar == "N" else str,
            "help": f"{self.help}; repeatable" if self.repeatable else self.help,
        }


def options_of(settings: type[BaseModel]) -> dict[str, Option]:
    """The keys of these settings that have a flag."""
    return {
        key: note
        for key, field in settings.model_fields.items()
        for note in field.metadata
        if isinstance(note, Option)
    }


class InputKind(NamedTuple):
    """What an item can be. A dataset is of the kind whose `column` or `media` key it sets."""

    described: str
    # An item's fields are texts; a text and two offsets; a file's name; or a row of a matrix.
    form: Literal["text", "span", "file", "row"]
    encoder: str | None  # its subclass of `Frozen`, as module:class
    example_file: str  # for `dissensus predict`
    example: str  # for `predict` in Python
    column: str | None = None  # the key that names its columns
    media: str | None = None  # the key that names the files that they point into
    suffixes: str = ""  # of those files, if each item is one
    default_encoder: str | dict[str, str] | None = None  # where those for texts will not do

    @property
    def textual(self) -> bool:
        """Whether the ratings file holds the item itself."""
        return self.form in ("text", "span")


INPUT_KINDS = {
    "text": InputKind(
        "a text",
        "text",
        "dissensus.training.encoders.text:TextEncoder",
        "texts.csv",
        '["a new text"]',
    ),
    "span": InputKind(
        "a span in its text",
        "span",
        "dissensus.training.encoders.spans:SpanEncoder",
        "spans.csv",
        '[("a new text", 2, 5)]',
        column="span",
    ),
    "features": InputKind(
        "an item's features",
        "row",
        None,
        "new.npy",
        "matrix",
        media="features",
        default_encoder="features",
    ),
    "image": InputKind(
        "an image",
        "file",
        "dissensus.training.encoders.vision:ImageEncoder",
        "images.csv",
        '["new.jpg"]',
        column="image",
        media="images",
        suffixes=".bmp .gif .jpeg .jpg .png .ppm .tif .tiff .webp",
        default_encoder="dinov2",
    ),
}
# The keys of a dataset that name files.
PATH_KEYS = ("path", "texts", "annotators", *(k.media for k in INPUT_KINDS.values() if k.media))


def kinds_named(keys: Mapping[str, Any]) -> list[str]:
    """The kinds of input that a dataset's keys ask for. None means texts."""
    return [
        name
        for name, kind in INPUT_KINDS.items()
        if keys.get(kind.column or "") or keys.get(kind.media or "")
    ]


class Download(Strict):
    """Where one file of a catalogue dataset comes from."""

    url: str | None = None
    sha256: str | None = None
    archive: str | None = None  # the url is a .tgz of this name, which holds the file
    archive_sha256: str | None = None
    stand_in: str | None = None  # a file of the mirror that may take its place
    package: str | None = None  # an installed Python package holds the file
    request: str | None = None  # the page on which to ask for it
    note: str | None = None  # what to do with it then


class Subsample(Strict):
    """Thin out the items whose rounded mean is `level`, until `items` are left in all."""

    level: LevelName
    items: Count
    seed: int = 0


_COLUMNS, _LEVELS, _ROWS = OptionGroup.COLUMNS, OptionGroup.LEVELS, OptionGroup.ROWS
_QUESTIONS, _FILE, _INPUTS = OptionGroup.QUESTIONS, OptionGroup.FILE, OptionGroup.INPUTS
_SHAPES = (
    "a row per rating, a column per annotator, a column per item, a list per item, or a count per "
    "level"
)
_QUESTION = "holds one question's ratings; with one of the next two, a value or class to take"


class Reading(Strict):
    """The keys that decide which ratings a file gives. docs/guides/read.md explains each."""

    text: Annotated[
        Texts, Option(_COLUMNS, "COLUMN", "a field of what was rated", repeatable=True)
    ] = []
    no_text: Annotated[bool, Option(_COLUMNS, None, "the items are their ids alone")] = False
    item: Annotated[
        Texts, Option(_COLUMNS, "COLUMN", "a part of the item's id", repeatable=True)
    ] = []
    rating: Annotated[
        Texts, Option(_COLUMNS, "COLUMN", "or a pattern such as 'rude.*'", repeatable=True)
    ] = []
    annotator: Annotated[Text | None, Option(_COLUMNS, "COLUMN", "who gave the rating")] = None
    group: Annotated[
        Text | None, Option(_COLUMNS, "COLUMN", "items that share it stay on one side of the split")
    ] = None
    split: Annotated[
        Text | None, Option(_COLUMNS, "COLUMN", "holds train, validation (or dev) or test")
    ] = None
    keep: Annotated[
        Texts, Option(_COLUMNS, "COLUMN", "carry it into the ratings table", repeatable=True)
    ] = []
    gold: Annotated[
        Text | None, Option(_COLUMNS, "COLUMN", "the true label, where one is known")
    ] = None
    shape: Annotated[Shape | None, Option(_COLUMNS, None, _SHAPES, choices=get_args(Shape))] = None

    span: Annotated[
        Texts, Option(_INPUTS, "START,END", "the columns of character offsets into --text")
    ] = []
    image: Annotated[Text | None, Option(_INPUTS, "COLUMN", "names each image's file")] = None
    row: Annotated[
        Text | None, Option(_INPUTS, "COLUMN", "the item's place in --features or --images, from 0")
    ] = None

    question: Annotated[Texts, Option(_QUESTIONS, "COLUMN", _QUESTION, repeatable=True)] = []
    question_by: Annotated[
        Text | None, Option(_QUESTIONS, "COLUMN", "names each row's question")
    ] = None
    multi_label: Annotated[
        bool, Option(_QUESTIONS, None, "a cell may hold several classes; each is a no/yes question")
    ] = False
    empty_cells: Annotated[
        EmptyCells | None,
        Option(
            _QUESTIONS,
            None,
            "with --multi-label: no class applies, or nobody rated",
            choices=get_args(EmptyCells),
        ),
    ] = None
    asked: Text | None = None  # the one question that is read, of several

    scale: Annotated[
        list[LevelName] | None,
        Option(_LEVELS, "LEVELS", "in order, as in 1,2,3,4,5 or 1..5 or no,maybe,yes"),
    ] = None
    bins: Annotated[
        int | None,
        Field(ge=2, le=limits.LEVELS),
        Option(_LEVELS, "N", "cut scores into N levels of equal width"),
    ] = None
    nominal: Annotated[bool, Option(_LEVELS, None, "the classes have no order")] = False
    missing: Annotated[
        Texts, Option(_LEVELS, "ANSWER", "an answer that is no rating", repeatable=True)
    ] = []
    recode: dict[Text, LevelName] = {}

    where: Annotated[
        dict[Text, Texts], Option(_ROWS, "COLUMN=VALUE", "keep only these rows", repeatable=True)
    ] = {}
    unless: dict[Text, Texts] = {}
    exclude_annotators: Annotated[
        Texts, Option(_ROWS, "NAMES", "separated by commas", repeatable=True)
    ] = []
    # None is as first, with a warning if the repeats are many.
    repeats: Annotated[
        Repeats | None,
        Option(
            _ROWS, None, "of one annotator on one item (default: first)", choices=get_args(Repeats)
        ),
    ] = None
    min_ratings: Annotated[Count, Option(_ROWS, "N", "drop items with fewer")] = 1
    file_per_annotator: bool = False  # where no column says who rated, the file's name does
    pool: bool = True  # ids that share a text are one item
    # `score`, `estimate` and calibration set the next three for themselves.
    by_row: bool = False  # every id is an item, even if its text is empty or a copy of another's
    item_by: Texts = []  # columns that tell items apart beside the id, if the file has them
    ignore: Texts = []  # columns that are neither the text nor the annotator, such as a judge's
    subsample: Subsample | None = None
    replace: dict[str, str] = {}

    format: Literal["gimpel", "labelme", "cifar10h"] | None = None  # a publisher's own layout
    sheet: Annotated[Text | None, Option(_FILE, "NAME", "of an xlsx workbook")] = None
    records: Annotated[
        Text | None, Option(_FILE, "PATH", "the list of records within a JSON object")
    ] = None
    encoding: Annotated[str | None, Option(_FILE, "NAME", "if not UTF-8, as in cp1252")] = None
    separator: Annotated[
        str | None, Field(min_length=1, max_length=1), Option(_FILE, "CHARACTER", r"\t for tabs")
    ] = None
    columns: Annotated[
        Texts, Option(_FILE, "NAMES", "for a file with no header, separated by commas")
    ] = []

    @model_validator(mode="before")
    @classmethod
    def _typed_scale(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("scale"), str | range):
            return given | {"scale": typed_scale(given["scale"], ends=bool(given.get("bins")))}
        return given

    @field_validator("scale")
    @classmethod
    def _distinct_levels(cls, levels: list[Level] | None) -> list[Level] | None:
        if levels is not None and not 2 <= len(levels) <= limits.LEVELS:
            raise ValueError(f"a scale has 2 to {limits.LEVELS} levels, not {len(levels):,}.")
        if levels is not None and len(set(map(canonical, levels))) < len(levels):
            raise ValueError(f"{listing(levels)} holds a level twice. Name each once.")
        return levels

    @model_validator(mode="after")
    def _one_kind_of_answer(self) -> Self:
        if self.bins and (self.nominal or str in map(type, self.scale or [])):
            raise ValueError("bins (--bins) cuts numbers. Leave it out for words or classes.")
        if self.multi_label and (self.question_by or self.scale or self.bins):
            raise ValueError(
                "multi_label (--multi-label) makes each class a no/yes question, and takes no "
                "question_by, scale or bins. To choose classes, name each with --question."
            )
        if self.empty_cells and not self.multi_label:
            raise ValueError("empty_cells (--empty-cells) goes with multi_label (--multi-label).")
        return self

    @model_validator(mode="after")
    def _one_kind_of_input(self) -> Self:
        if self.span and (len(self.span), len(self.text)) != (2, 1):
            raise ValueError(
                "span (--span) takes two columns, the start and the end, and needs text (--text) "
                "to name the one column that they point into."
            )
        if self.no_text and self.item_columns:
            raise ValueError(
                "no_text (--no-text) says that the items are ids. Name no text with it."
            )
        if self.span and self.replace:
            raise ValueError("replace would shift the spans. Make the changes in the file.")
        if len(named := [key for key in ("text", "image", "row") if getattr(self, key)]) > 1:
            raise ValueError(f"{' and '.join(named)} each say what an item is. Keep one of them.")
        return self

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {quoted(name)}. Try utf-8 or cp1252.") from None
        return name and codecs.lookup(name).name

    @field_validator("keep")
    @classmethod
    def _free_names(cls, names: list[str]) -> list[str]:
        if taken := {"item_id", "annotator", "level"} & set(names):
            raise ValueError(f"the ratings table has its own {listing(sorted(taken))} already.")
        return list(dict.fromkeys(names))

    @property
    def item_columns(self) -> list[str]:
        """The columns that say what an item is, whatever its kind."""
        own = [getattr(self, kind.column) for kind in INPUT_KINDS.values() if kind.column]
        named = [[given] if isinstance(given, str) else given or [] for given in [*own, self.row]]
        return [*self.text, *(name for names in named for name in names)]

    @property
    def named_columns(self) -> list[str]:
        """The columns that these keys name, whatever their role."""
        single = filter(None, [self.annotator, self.group, self.gold, self.question_by])
        several = [*self.text, *self.item, *self.rating, *self.keep, *self.item_by, *self.ignore]
        return [*several, *self.where, *single]

    @property
    def has_questions(self) -> bool:
        """Whether it stands for several questions, each of which is read on its own."""
        return bool(self.question or self.question_by or self.multi_label) and not self.asked

    @property
    def question_columns(self) -> list[str]:
        """The columns that hold or name the questions."""
        return [self.question_by] if self.question_by else [] if self.multi_label else self.question

    @property
    def level_answers(self) -> set[Level]:
        """The answers that `scale` and `recode` make levels, in canonical form."""
        return set(map(canonical, [*(self.scale or []), *self.recode]))

    @property
    def missing_answers(self) -> set[Level]:
        """The answers that `missing` names, in canonical form."""
        return set(map(canonical, self.missing))


class Dataset(Reading):
    """Where the ratings are, and how they are read."""

    name: Name
    path: dict[Side, str] | Texts  # one file, several, or one per split
    texts: Annotated[
        str | None, Option(_COLUMNS, "FILE", "a second file with the texts, joined on --item")
    ] = None
    images: Annotated[
        str | None,
        Option(_INPUTS, "PATH", "their folder, zip or tar (default: that of the ratings)"),
    ] = None
    # With several files, the rows run on from one to the next.
    features: Annotated[Texts, Option(_INPUTS, "FILE", "a .npy file with a row per item")] = []
    shares: tuple[Positive, Positive, Positive] = SHARES
    by_annotator: Texts = []
    annotators: str | None = None  # a file with a row for each
    positive_from: Annotated[
        LevelName | None, Option(_LEVELS, "LEVEL", "it and the levels after it are positive")
    ] = None
    sources: dict[str, Download] = {}  # the names in `path` and `texts` that are fetched
    credit: str = ""
    part_of: Name | None = None  # the dataset of which it is the question `asked`

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.path:
            raise ValueError("path names no file.")
        if isinstance(self.path, dict) and "train" not in self.path:
            raise ValueError("with one file per split, path needs a train file.")
        if self.scale and not self.bins:
            Scale(tuple(self.scale), not self.nominal).cut(self.positive_from)
        if len(named := kinds_named(vars(self))) > 1:
            keys = (INPUT_KINDS[name].media or name for name in named)
            raise ValueError(f"{' and '.join(keys)} are different kinds of input. Keep one.")
        if self.row and INPUT_KINDS[self.kind].textual:
            raise ValueError("row points into features or images. Give one of them.")

        if self.annotators and not self.by_annotator:
            raise ValueError("annotators holds the columns of by_annotator. Name them.")
        return self

    @property
    def origin(self) -> str:
        """The name under which its files are fetched, which its questions share."""
        return self.part_of or self.name

    @property
    def kind(self) -> str:
        """The dataset's kind of input, as a key of INPUT_KINDS."""
        return next(iter(kinds_named(vars(self))), "text")

    @property
    def media(self) -> list[str]:
        """The files of features, or where the items' files are: by default, beside the ratings."""
        if not (key := INPUT_KINDS[self.kind].media):
            return []
        given = getattr(self, key) or str(Path(self.files[0]).parent)
        return [given] if isinstance(given, str) else given

    @property
    def paths(self) -> list[str]:
        """Every file and folder that it names."""
        return [*self.files, *filter(None, [self.texts, self.annotators]), *self.media]

    @property
    def files(self) -> list[str]:
        """The files of ratings."""
        return list(self.path.values() if isinstance(self.path, dict) else self.path)

    @property
    def file_sides(self) -> list[Side]:
        """Each file's side of the split, where there is a file for each."""
        return list(self.path) if isinstance(self.path, dict) else []

    @property
    def reading(self) -> Reading:
        """The keys that decide which ratings the files give."""
        return Reading(**{key: getattr(self, key) for key in Reading.model_fields})
