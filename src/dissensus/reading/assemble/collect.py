"""Every answer of one or more tables, as codes into lists of distinct values."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from dissensus.core import limits
from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.items import Coded, Fields, ReadingLog
from dissensus.core.scale import caseless
from dissensus.reading.assemble.shapes import LongForm, long_form
from dissensus.reading.assemble.subjects import Subjects, aligned, groups_of_texts, subjects_of
from dissensus.reading.assemble.votes import named_winners_as_sides
from dissensus.reading.detect.filters import (
    KEPT,
    OTHER_QUESTION,
    OUTSIDE_WHERE,
    kept_rows,
    reasons_to_leave_out,
)
from dissensus.reading.detect.layout import Layout
from dissensus.reading.formats import cells
from dissensus.reading.formats.blocks import Block, Cells, Vocabulary
from dissensus.reading.formats.table import Table, clean_id, clean_text
from dissensus.reading.settings import Reading

# Far more spellings than a scale can have: refuse the column before each is interpreted.
_MOST_SPELLINGS = 40 * limits.LEVELS


class _File(NamedTuple):
    """Where one file's answers stand."""

    start: int  # the index of its first answer
    name: str
    unit: str
    places: np.ndarray


class RawAnswers:
    """Arrays with one entry per answer: a few bytes each, however long the texts are."""

    def __init__(self, reading: Reading, log: ReadingLog, per_rating: Sequence[str] = ()) -> None:
        """The kept columns in `per_rating` may hold a list, with an entry for each rating."""
        self.reading, self.log, self._per_rating = reading, log, per_rating
        self.subjects = Subjects()
        self.subject = np.zeros(0, np.int32)  # for each answer, the index of what it is about
        self.spellings = Vocabulary()
        self.answer = np.zeros(0, np.int32)  # for each answer, the index of its spelling
        self.gold_places: dict[str, Callable[[], str]] = {}  # of each spelling of a gold label
        self.first_subjects: list[int] = []  # of each table
        self.unasked: set[tuple[Fields, str]] = set()  # other questions' texts and their groups
        self.shape = ""  # of the first table
        self.field_names: list[str] = []
        self.part_names: list[str] = []  # those of `item_by` that the files have
        self.found: set[str] = set()  # the columns of `where` and `text` that the files have
        self.left_out: set[str] = set()  # the ids, or else the texts, of the rows outside `where`
        self.rating_names: list[str] = []
        self.other_names: list[str] = []  # of columns that could hold the ratings instead
        self.offered: set[str] = set()  # levels that have a count, if only of 0
        self.scores: dict[int, float] = {}  # with `bins`, the number that each spelling stands for
        self._people: list[Cells] = []
        self._attributes: dict[str, list[Cells]] = {name: [] for name in reading.keep}
        self._files: list[_File] = []

    def add(self, table: Table, layout: Layout, side: str, owner: str) -> None:
        """Take in a table's answers. `side` and `owner` are the whole file's, or empty."""
        self.rating_names = self.rating_names or table.titles(layout.rating)
        self.found |= set(filter(table.matches, [*self.reading.where, *self.reading.text]))
        self.shape = self.shape or ("survey" if table.shape == "melted" else layout.shape)
        possible = table.candidates.get("rating", range(len(table.columns)))
        self.other_names = table.titles(c for c in layout.unused(table) if c in possible)

        block = self._kept(table, layout)
        subject = self._add_subjects(table, block, layout, side)
        long = long_form(table, block, layout, self.reading)
        if long.fault:
            raise InputError(f"{table.at(block.places[long.fault[0]])}: {long.fault[1]}")
        if len(layout.item_by) == 2:  # the two systems of a vote
            sides = (block.cells[column].take(long.row) for column in layout.item_by)
            long = long._replace(answer=self._by_side(table, long.answer, *sides))
        is_one_persons = (
            layout.shape == "long" and len(block) == len(self.subjects) - self.first_subjects[-1]
        )
        if owner and is_one_persons and not (layout.count or any(long.annotator.values)):
            long = long._replace(annotator=Cells.constant(owner, len(block)))
            table.note(f"the ratings of the annotator {quoted(owner)}")
        index, texts = long.answer.distinct()
        answer, entries = (
            self.spellings.codes(texts)[index],
            self._one_for_each_rating(table, block, long),
        )
        row = long.row[entries]
        self._files.append(_File(len(self.answer), table.name, table.unit, block.places[row]))
        self.subject = np.append(self.subject, subject[row])
        self.answer = np.append(self.answer, answer[entries])
        self._people.append(long.annotator.take(entries))
        for column, (name, parts) in zip(layout.keep, self._attributes.items(), strict=False):
            is_listed = layout.shape == "list" and name in self._per_rating
            values = block.cells[column]
            parts.append(_entry_by_entry(values, row) if is_listed else values.take(row))
        if len(self.spellings) > _MOST_SPELLINGS and not (
            self.reading.bins or self.reading.multi_label
        ):
            raise self.too_many_levels(self.spellings)

    def _by_side(self, table: Table, votes: Cells, first: Cells, second: Cells) -> Cells:
        """The votes, with a winner's name as the side on which it stood."""
        by_side = named_winners_as_sides(votes, first, second)
        if by_side is not votes and self.reading.scale:
            raise InputError(
                f"{table.name}: the votes hold the systems' names, which have no order. Leave out "
                "--scale."
            )
        return by_side

    def _kept(self, table: Table, layout: Layout) -> Block:
        """The rows that count. The ratings in the others are counted as dropped."""
        reasons = reasons_to_leave_out(table, self.reading)
        index, occurring = reasons.distinct()
        for number, reason in enumerate(occurring):
            if reason == KEPT or (reason == OTHER_QUESTION and not layout.group):
                continue
            block = table.block.take(np.flatnonzero(index == number))
            if reason == OTHER_QUESTION:
                self.unasked |= groups_of_texts(block, layout, self.reading)
            else:  # a row counts as at least one rating, however it is filled
                sizes = long_form(table, block, layout, self.reading).ratings_by_row(len(block))
                self.log.drop(reason, int(np.maximum(sizes, 1).sum()))
            if reason == OUTSIDE_WHERE and self.reading.by_row:
                for column in [*layout.item, *layout.text][:1]:
                    self.left_out |= set(map(clean_id, block.cells[column].distinct()[1]))
        return table.block.take(kept_rows(reasons))

    def _add_subjects(self, table: Table, block: Block, layout: Layout, side: str) -> np.ndarray:
        """Take in what the rows are about, and give each row's index among all the subjects."""
        subject, first_rows, subjects = subjects_of(table, block, layout, self.reading, side)
        self._align(table, layout, subjects)
        self.first_subjects.append(len(self.subjects))
        self.subjects.extend(subjects)
        if layout.gold:
            for row, gold in zip(first_rows.tolist(), subjects.gold, strict=True):
                if gold and gold not in self.gold_places:
                    self.gold_places[gold] = partial(_place, table, block.places, row)
        return subject + self.first_subjects[-1]

    def _align(self, table: Table, layout: Layout, added: Subjects) -> None:
        """Give a table's subjects the same fields and parts as those that are there.

        By row, fields go by their names, and a file may lack any. Otherwise they go by their
        places.
        """
        titles = table.titles(layout.text)
        if self.reading.by_row:
            parts = [name for name in self.reading.item_by if table.matches(name)]
            self.field_names = aligned(self.subjects.fields, self.field_names, added.fields, titles)
            self.part_names = aligned(self.subjects.parts, self.part_names, added.parts, parts)
        elif self.first_subjects and len(titles) != len(self.field_names):
            raise InputError(
                f"{table.name} has the texts {listing(titles) or 'of no column'}, and {self.name} "
                f"has {listing(self.field_names) or 'none'}. Name the ones that they share with "
                "--text."
            )
        else:
            self.field_names = self.field_names or titles

    def _one_for_each_rating(
        self, table: Table, block: Block, long: LongForm
    ) -> np.ndarray | slice:
        """The entries of the long table, with each that is a count repeated so many times."""
        if long.times is None:
            return slice(None)
        self.offered |= set(self.spellings) - {""}
        is_past_limit = len(self.answer) + long.times.cumsum(dtype=np.int64) > limits.RATINGS
        if is_past_limit.any():
            raise InputError(
                f"{table.at(block.places[long.row[is_past_limit.argmax()]])}: the counts add up to "
                f"over {limits.RATINGS:,} ratings, the limit. Check that these columns are counts."
            )
        return np.arange(len(long.times), dtype=np.int32).repeat(long.times)

    @property
    def name(self) -> str:
        """What messages call the files."""
        return " and ".join(file.name for file in self._files)

    @property
    def file_of_subjects(self) -> np.ndarray:
        """The number of the table from which each subject comes."""
        return np.searchsorted(self.first_subjects, np.arange(len(self.subjects)), "right") - 1

    @cached_property
    def annotators(self) -> Coded:
        """Ann, ann and ann. are one person, unless two of them rated the same item."""
        unknown = cells.BLANKS - {"na"}  # NA may be someone's initials
        people = (
            Cells.joined(self._people)
            .map(clean_id)
            .map(lambda name: "" if name.lower() in unknown else name)
        )
        self._people.clear()
        typed = _coded(people)
        alike = defaultdict(list)
        for code, name in enumerate(typed.names):
            alike[caseless(name).rstrip(".")].append(code)
        merged: dict[str, str] = {}
        for codes in [codes for codes in alike.values() if len(codes) > 1]:
            rated = [self.subject[typed.codes == code] for code in codes]
            spellings = [typed.names[code] for code in codes]
            if len(np.unique(np.concatenate(rated))) < sum(len(np.unique(own)) for own in rated):
                self.log.warnings.append(
                    f"The annotators {listing(spellings)} rated the same items, so they count as "
                    "different people. If they are one, spell them alike."
                )
            else:
                merged |= dict.fromkeys(spellings, spellings[np.argmax([len(r) for r in rated])])
                self.log.decisions.append(f"{listing(spellings)} are one annotator")
        return _coded(people.map(lambda name: merged.get(name, name))) if merged else typed

    def attributes(self) -> dict[str, Coded]:
        """Each kept column, with a value for each answer."""
        return {
            name: _coded(Cells.joined(parts).map(clean_text))
            for name, parts in self._attributes.items()
        }

    def at(self, index: int) -> str:
        """Where an answer stands."""
        file = self._files[bisect_right([file.start for file in self._files], index) - 1]
        return f"{file.name}, {file.unit} {file.places[index - file.start]}"

    def place_of(self, subject: int) -> str:
        """Where a subject's first answer stands, if it has one."""
        answers = np.flatnonzero(self.subject == subject)
        return self.at(int(answers[0])) if len(answers) else self.name

    def too_many_levels(self, values: Iterable[object]) -> InputError:
        """The error for a column with more values than a scale may have."""
        return InputError(
            f"{self.name}: {listing(self.rating_names, 3)} holds {listing(values, 3)}: too many "
            f"different values for a scale, whose limit is {limits.LEVELS} levels. If it is an id "
            "or a text, name the right column with --rating; if it is a score, cut it with --bins."
        )


def _place(table: Table, places: np.ndarray, row: int) -> str:
    return table.at(places[row])


def _entry_by_entry(column: Cells, row: np.ndarray) -> Cells:
    """A column of lists with an entry for each answer. A cell of another length serves them all."""
    index, texts = column.distinct()
    lists = [list(cells.answers(text)) for text in texts]
    entries = Cells.of([*texts, *(entry for entries in lists for entry in entries)])
    sizes = np.array(list(map(len, lists)))
    position = np.arange(len(row)) - np.searchsorted(row, row)
    fits = (sizes[index] == np.bincount(row, minlength=len(column)))[row]
    own_entry = len(texts) + (sizes.cumsum() - sizes)[index[row]] + position
    return entries.take(np.where(fits, own_entry, index[row]))


def _coded(column: Cells) -> Coded:
    """The column with its values in order, and -1 for an empty cell."""
    names = sorted(set(column.values) - {""})
    position = {name: code for code, name in enumerate(names)}
    return Coded(column.array(lambda name: position.get(name, -1), np.int32), names)
