"""Several questions in one file. Each becomes a dataset of its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from dissensus.core import limits
from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.items import fingerprint
from dissensus.core.scale import canonical, identity
from dissensus.core.settings import folder_name
from dissensus.reading.assemble.shapes import long_form
from dissensus.reading.detect.filters import kept_rows, reasons_to_leave_out
from dissensus.reading.formats import cells
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.opening import Opened
from dissensus.reading.formats.table import clean_id
from dissensus.reading.reader import laid_out
from dissensus.reading.settings import Dataset, Reading

AnyDataset = TypeVar("AnyDataset", bound=Dataset)


def find_questions(
    files: Sequence[Path | Frame], reading: Reading, texts: Path | Frame | None, opened: Opened
) -> list[str]:
    """The columns that `question` names; or else the values or classes that occur."""
    if not (reading.question_by or reading.multi_label):
        return reading.question
    flag = "--question-by" if reading.question_by else "--multi-label"
    occurring = sorted({clean_id(text) for text in _occurring(files, reading, texts, opened)})
    key = identity(occurring)
    spelled = {key(name): name for name in reversed(occurring)}  # each with its first spelling
    if len(spelled) > limits.QUESTIONS and not reading.question:
        raise InputError(
            f"{files[0].name}: {flag} gives over {limits.QUESTIONS} questions, the limit: "
            f"{listing(occurring, 3)}. Check the column, or choose some with --question."
        )
    unknown = [name for name in reading.question if key(name) not in spelled]
    if unknown or not spelled:
        name = unknown[0] if unknown else "any"
        raise InputError(
            f"{files[0].name}: {flag} gives no question {quoted(name)}. "
            f"{suggestion(name, sorted(spelled.values()))} "
            "The ratings' column is named with --rating."
        )
    return reading.question or sorted(spelled.values(), key=str.casefold)


def _occurring(
    files: Sequence[Path | Frame], reading: Reading, texts: Path | Frame | None, opened: Opened
) -> Iterator[str]:
    """The values of the questions' column or, with `multi_label`, the classes, as typed."""
    no_class = cells.BLANKS | {"none"} | reading.missing_answers
    recode = {canonical(old): str(new) for old, new in reading.recode.items()}
    for _, _, sample, layout in laid_out(
        files, reading.model_copy(update={"repeats": "first"}), texts, opened
    ):
        table = sample.table
        block = table.block.take(kept_rows(reasons_to_leave_out(table, reading)))
        if reading.question_by:
            column = table.find(reading.question_by, "--question-by")
            is_blank = block.cells[column].array(lambda text: not text.strip(), bool)
            if is_blank.any():
                raise InputError(
                    f"{table.at(block.places[int(is_blank.argmax())])}: "
                    f"{quoted(table.columns[column])} "
                    "names no question. Fill it in, or leave such rows out with --where."
                )
            yield from block.cells[column].distinct()[1]
            continue
        typed = long_form(table, block, layout, reading).answer.distinct()[1]
        classes_in = cells.class_splitter(typed)
        for cell in typed:
            classes = (recode.get(canonical(part), part) for part in classes_in(cell))
            yield from (
                name for name in classes if not {canonical(name), canonical(cell)} & no_class
            )


def as_datasets(dataset: AnyDataset, questions: list[str]) -> list[AnyDataset]:
    """A dataset for each question, named <dataset>_<question>."""
    if len(set(map(identity(questions), questions))) < len(questions):
        raise InputError(
            f"question (--question) {listing(questions)} holds one twice. Name each once."
        )
    plain = [folder_name(question, "")[:40] for question in questions]
    taken = [name.lower() for name in plain]
    datasets = []
    for question, name in zip(questions, plain, strict=True):
        if not name or taken.count(name.lower()) > 1:
            name = f"{name}{fingerprint([question])[:6]}"
        keys = {"name": f"{dataset.name}_{name}", "part_of": dataset.name, "asked": question}
        own = {"rating": [question]} if not (dataset.question_by or dataset.multi_label) else {}
        nominal = {"nominal": dataset.nominal and not dataset.multi_label}
        datasets.append(dataset.model_copy(update=keys | own | nominal))
    return datasets
