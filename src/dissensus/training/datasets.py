"""A dataset as a config or the catalogue lists it: how it is read, and what is trained on it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dissensus.core.checking import validate
from dissensus.core.errors import quoted, suggestion
from dissensus.core.labels import LABELS
from dissensus.core.runs import Condition
from dissensus.core.settings import Conditions, Name, Seeds, Strict, Text, Texts
from dissensus.reading.settings import Dataset, Reading
from dissensus.training.settings import Encoder, Model, OutsideModel


class Batch(Strict):
    """A file that the workflow predicts. The other keys are flags of `dissensus predict`."""

    path: str
    model: str | None = None  # a folder; None is the exported model of the dataset that names it
    text: Texts = []
    images: str | None = None
    sheet: Text | None = None
    encoding: str | None = None
    separator: str | None = None
    columns: Texts = []
    allow_drift: bool = False
    spot_check: Annotated[float, Field(ge=0, le=1)] | None = None

    @property
    def reading(self) -> Reading:
        """How its file is read."""
        return validate(
            Reading,
            self.model_dump(include=set(Reading.model_fields) - {"images"}, exclude_defaults=True),
        )


def _as_batch(given: Any) -> Any:
    return {"path": given} if isinstance(given, str) else given


Batches = dict[
    Name, Annotated[Batch, BeforeValidator(_as_batch, json_schema_input_type=Batch | str)]
]


class DatasetEntry(Dataset):
    """A dataset, with any lists of its own, which take the place of the usual ones."""

    soft_label: str | None = None  # what cross_entropy is scored against
    # That of a shared task, which is tested too.
    official_metric: Literal["emd", "cross_entropy", "dist_ce"] | None = None
    by: Texts = []
    predict: Batches = {}
    test_on: Texts = []
    encoders: Annotated[list[Encoder], Field(min_length=1)] | None = None
    models: Annotated[list[Model], Field(min_length=1)] | None = None
    outside_models: list[OutsideModel] = []  # the entries of `models` that have `predictions`
    conditions: Conditions | None = None
    seeds: Seeds | None = None
    english: bool | None = None  # whether the texts are; by default, they are looked at
    optional: bool = False  # it is left out unless the mirror has the files that cannot be fetched
    published_as: str | None = None  # whose published figures stand beside this dataset's

    @property
    def recommended(self) -> Condition:
        """The label and the loss that serve such ratings best."""
        return Condition.parse("normalised/ce" if self.nominal else "likert_soft/cum_ce")

    @model_validator(mode="after")
    def _soft_label_is_a_distribution(self) -> Self:
        soft = [name for name, label in LABELS.items() if label.whole]
        if self.soft_label and self.soft_label not in soft:
            raise ValueError(
                f"soft_label: {quoted(self.soft_label)} is no distribution over the levels. "
                f"{suggestion(self.soft_label, soft)}"
            )
        return self
