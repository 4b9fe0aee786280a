"""Which column holds the text, the item, the annotator and the rating.

The user's keys come first, then what a known export says, then names and values. Where two
readings are plausible, detection stops and names the flag that settles it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.prediction_columns import DECISION, FLAG, REVIEW, SEEN
from dissensus.core.scale import canonical, caseless, number
from dissensus.reading.detect.parting import as_one_column, parting_columns
from dissensus.reading.detect.rating_columns import count_column, find_ratings, named_ratings
from dissensus.reading.detect.row_sample import SAMPLE_ROWS, Column, Sample
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import distinct_rows
from dissensus.reading.formats.table import Table, letters
from dissensus.reading.settings import Reading

SHAPES = {
    "long": "one row per rating",
    "wide": "one column per annotator",
    "list": "a list of ratings per item",
    "counts": "a count per level",
    "gold": "gold labels alone",
}


class UnclearTextError(InputError):
    """Several columns could be the text."""


@dataclass(frozen=True)
class Layout:
    """Each role's columns, by position."""

    shape: str
    text: list[int]
    item: list[int]
    rating: list[int]
    annotator: list[int]
    group: list[int]
    split: list[int]
    keep: list[int]
    gold: list[int]
    item_by: list[int] = field(default_factory=list)  # tell items apart, beside the id or text
    count: list[int] = field(default_factory=list)  # says how many ratings a row stands for

    @property
    def roles(self) -> dict[str, list[int]]:
        """The columns of each role."""
        return {role: columns for role, columns in vars(self).items() if role != "shape"}

    def unused(self, table: Table) -> list[int]:
        """The named columns that have no role."""
        used = {c for columns in self.roles.values() for c in columns}
        return [c for c, name in enumerate(table.columns) if name and c not in used]

    def describe(self, table: Table, kind: str) -> list[str]:
        """Lines that tell the user how the columns were taken."""
        if table.shape == "melted":
            return []  # a survey has said what its columns are
        called = {"text": "item" if kind == "features" and not self.item else kind}
        roles = [
            f"{called.get(role, role)} {listing(table.titles(at))}"
            for role, at in self.roles.items()
            if at
        ]
        lines = [f"shape: {SHAPES[self.shape]}", f"columns: {'; '.join(roles)}"]
        unused = table.titles(self.unused(table))
        return lines + ([f"other columns: {listing(unused, 8)}"] if unused else [])

    def keys(self, table: Table) -> dict[str, Any]:
        """The keys that make another file be read in the same way."""
        keys = {
            "shape": self.shape,
            "text": table.titles(self.text),
            "item": table.titles(self.item),
        }
        single = {"rating": table.titles(self.rating)} if len(self.rating) == 1 else {}
        return keys | single | {"annotator": next(iter(table.titles(self.annotator)), None)}


def detect(
    sample: Sample, reading: Reading, *, later: bool = False, no_text: Sequence[int] = ()
) -> Layout:
    """A `later` file of a dataset may lack the ratings, or the gold labels."""
    table = sample.table
    _refuse_headerless(sample, reading)

    def given(role: str) -> list[int]:
        value = getattr(reading, role)
        wanted = [value] if isinstance(value, str) else value or []
        if not wanted or (table.shape == "melted" and role in table.roles):  # melting used the keys
            return table.roles.get(role, [])
        if role == "gold" and later and not table.matches(wanted[0]):
            return []
        if role == "rating":
            return named_ratings(
                table, wanted, "--question" if reading.asked in wanted else "--rating"
            )
        return [table.find(name, f"--{role}") for name in wanted]

    if later and reading.gold and _lacks_ratings(table, reading):
        roles = {role: given(role) for role in ("text", "item", "group", "split", "gold")}
        return Layout("gold", rating=[], annotator=[], keep=[], **roles)
    optional = ("text", "item", "annotator", "group", "split", "keep", "gold")
    roles = {role: given(role) for role in optional}
    rating = given("rating")

    def taken() -> set[int]:
        own = [roles[role] for role in ("text", "item", "annotator", "split", "gold")]
        where = [table.find(name, "--where") for name in reading.where]
        asked = [c for name in reading.question_columns for c in table.matches(name)]
        return {*rating, *where, *asked, *(c for columns in own for c in columns)}

    guessed = not roles["text"]
    if guessed and not reading.no_text:
        # The column of groups is the text only where nothing else says what an item is.
        has_id = roles["item"] or any(map(names.is_item, table.columns))
        try:
            roles["text"] = find_text(sample, taken() | {*no_text, *roles["group"]})
        except UnclearTextError:
            if reading.by_row and not has_id:  # rows that are joined by their ids need no text
                roles["text"] = _all_texts(sample, taken())
            if not (reading.by_row and (has_id or roles["text"])):
                raise
        if roles["group"] and not (roles["text"] or has_id):
            roles["text"] = find_text(sample, taken() | set(no_text))
    roles["annotator"] = roles["annotator"] or _annotator(sample, taken(), roles["text"])
    item_by = [c for name in reading.item_by for c in table.matches(name)[:1]]
    roles["item"] = roles["item"] or _item(
        sample, taken(), roles["text"], item_by, bool(roles["annotator"])
    )
    by_position = not (roles["text"] or roles["item"])  # each row of a matrix is then an item
    raters = all(names.ANNOTATOR & set(names.words(name)) for name in table.columns)
    if by_position and not (
        reading.shape in ("wide", "counts", "list") or (raters and not roles["annotator"])
    ):
        raise InputError(
            f"{table.name}: none of the columns {listing(filter(None, table.columns))} looks like "
            "the text that was rated. Name it with --text; if the texts are in another file, "
            "pass --texts FILE and --item COLUMN."
        )
    subject: Sequence[object] = (
        range(sample.rows) if by_position else sample.keys(roles["text"] or roles["item"])
    )
    aside = taken() | {*roles["group"], *roles["keep"]}
    shape, rating = find_ratings(sample, reading, rating, aside, subject, roles["annotator"])
    if shape != "list" and roles["annotator"] and not reading.annotator and not table.roles:
        plural = names.key(table.columns[roles["annotator"][0]]).endswith("s")
        roles["annotator"] = [] if plural or shape == "wide" else roles["annotator"]
    layout = Layout(shape=shape, rating=rating, item_by=item_by, **roles)
    if by_position:
        table.note("no column has a text or an id, so each row is an item, numbered from 1")
    if shape == "long" and not layout.annotator:
        free = [column for column in layout.unused(table) if column not in aside]
        layout = replace(layout, count=count_column(sample, free, rating[0], subject))
    if guessed and (doubt := _category_for_text(sample, layout)):
        is_known = reading.by_row or layout.text[0] in layout.keep  # by row, ids are the items
        if not (reading.item or is_known):
            raise InputError(
                f"{table.name}: {doubt}. If the ids are the items, name their column with --item; "
                "if it is the text, confirm it with --text."
            )
        if not is_known:
            table.warn(f"{doubt}. It is not used; if it is the text, name it with --text.")
        return detect(sample, reading, later=later, no_text=[*no_text, *layout.text])
    if reading.by_row and not (reading.text or reading.no_text or by_position):
        used = {column for columns in layout.roles.values() for column in columns}
        layout = replace(layout, text=layout.text + _all_texts(sample, used))
    if shape == "long" and not (reading.repeats or by_position):
        _refuse_false_repeats(sample, layout)
    return layout


def _all_texts(sample: Sample, taken: set[int]) -> list[int]:
    """Every column that holds a part of what was rated, as any of them may change."""
    return [
        column.index
        for column in sample.columns("text", taken)
        if names.is_shown(column.name) or (column.wordy and not column.like_ratings)
        if not (names.is_verdict(column.name) or names.is_about(column.name))
    ]


def _category_for_text(sample: Sample, layout: Layout) -> str | None:
    """Why the guessed text is rather a category, which would pool many items into a few."""
    table = sample.table
    # A category that varies within an item, such as the annotator's team, hides the item's id.
    item = layout.item or [c for c in layout.unused(table) if names.is_item(table.columns[c])][:1]
    if not (layout.text and item):
        return None
    text, ids = sample.column(layout.text[0]), len(set(sample.keys(item)))
    numbers_rows = ids == sample.rows and layout.shape == "long" and not text.reading.item
    plain = names.key(text.name) == "text" or (names.is_text(text.name) and not text.like_ratings)
    if numbers_rows or plain or ids < 3 * max(2, len(text.values)):
        return None
    return (
        f"{quoted(text.name)} has {counted(len(text.values), 'value')} over {ids:,} ids in "
        f"{listing(table.titles(item))}, as a category would, not a text"
    )


def _lacks_ratings(table: Table, reading: Reading) -> bool:
    if not reading.rating:  # the first file had several columns of them
        known = [*reading.text, *reading.item, reading.gold, reading.group, reading.split]
        return len(list(filter(None, table.columns))) <= len(list(filter(None, known)))
    try:
        return not named_ratings(table, reading.rating)
    except InputError:
        return True


def find_text(sample: Sample, taken: set[int]) -> list[int]:
    """The column of texts, if there is one."""
    free = sample.columns("text", taken)
    if "text" in sample.table.candidates and len(free) == 1:
        return [free[0].index]
    plain = [c for c in free if names.key(c.name) == "text"]
    words = [c for c in free if c.values and not c.numeric and not (c.reading.scale and c.on_scale)]
    called = [c for c in words if names.is_text(c.name)]
    others = [
        c
        for c in words
        if not names.is_rating(c.name)
        and names.ANNOTATOR.isdisjoint(names.words(c.name))
        and not names.is_annotator(c.name, names.ANNOTATOR | names.PERSON)
        and (not names.is_about(c.name) or c.long_prose or (names.is_item(c.name) and c.wordy))
        and not (c.reading.shape == "wide" and _shares_its_answers(c, words))
        and c.share(_is_list_of_numbers) < 0.5
    ]
    rivals = plain or called or [c for c in others if c.wordy] or others
    if len(rivals) == 1 and names.key(rivals[0].name) in names.ASIDE:
        # A "comment" may be what was rated, or what the annotator had to add.
        rivals += [c for c in others if c.wordy and not c.like_ratings and c not in rivals]
    if not plain:
        for keep in _TEXT_TRAITS:
            rivals = list(filter(keep, rivals)) or rivals
    if len(rivals) > 1:
        remedy = "Name it with --text, and repeat --text for a text of several fields."
        if rivals[0].reading.item:
            remedy += " If none is, pass --no-text."
        raise UnclearTextError(*sample.unclear("the text", rivals, remedy).args)
    return [c.index for c in rivals]


def _shares_its_answers(column: Column, others: list[Column]) -> bool:
    """Whether a column holds a few values that another has too, as annotators' columns do."""
    if not column.like_ratings or column.unique:
        return False
    return any(
        other is not column and other.like_ratings and set(column.values) & set(other.values)
        for other in others
    )


def _is_short_answer(column: Column) -> bool:
    brief = column.like_ratings and not column.unique and max(map(len, column.values)) <= 25
    return brief and names.key(column.name) in ("answer", "response")


# Applied in turn, each narrows the candidates unless it would leave none.
_TEXT_TRAITS: tuple[Callable[[Column], bool], ...] = (
    lambda column: len(column.values) > 1,
    lambda column: len(column.values) > 12,  # more than a scale's words
    lambda column: not _is_short_answer(column),
)


def _is_list_of_numbers(value: str) -> bool:
    return any(map(str.isdigit, value)) and not value.strip("0123456789+-.,;|[]() ")


def _annotator(sample: Sample, taken: set[int], text: list[int]) -> list[int]:
    free = [c for c in sample.columns("annotator", taken) if c.values]
    # A column of one person's ratings may be called "Ann", or in a wide table "judge".
    may_be_ratings = [c for c in free if c.reading.shape == "wide" or caseless(c.name) == "ann"]
    free = [c for c in free if not (c in may_be_ratings and _shares_its_answers(c, free))]
    rivals = [c for c in free if names.is_annotator(c.name)]
    rivals = rivals or [
        c for c in free if names.is_annotator(c.name.lower().removesuffix("s")) and c.listed
    ]
    if not rivals and text:
        keys = sample.keys(text)
        people = [c for c in free if names.is_annotator(c.name, names.PERSON)]
        rivals = [c for c in people if len(set(keys)) < len(keys) and not c.fixed_by(keys)]
    same = all(
        len(set(zip(c.cells, rivals[0].cells, strict=True)))
        == len(set(c.cells))
        == len(set(rivals[0].cells))
        for c in rivals
    )
    if not same:
        raise sample.unclear("the annotator", rivals, "Name it with --annotator.")
    return [c.index for c in rivals[:1]]


def _item(
    sample: Sample, taken: set[int], text: list[int], item_by: list[int], by_annotator: bool
) -> list[int]:
    """The column of ids, if one says which text a row has, alone or with those of `item_by`."""
    rivals = [c for c in sample.columns("item", taken) if names.is_item(c.name) and c.values]
    if text:
        texts = sample.column(text[0])
        # An id that no two rows share numbers the ratings, unless each row is an item.
        rivals = [
            c
            for c in rivals
            if texts.fixed_by(sample.keys([c.index, *item_by]) if item_by else c.cells, letters)
            or (c.unique and (texts.unique or not by_annotator))
        ]
    rivals = [c for c in rivals if not c.unique] or rivals
    if len(rivals) > 1 and not text:
        raise sample.unclear("the item", rivals, "Name it with --item.")
    return [c.index for c in rivals[:1]]


def _refuse_headerless(sample: Sample, reading: Reading) -> None:
    table = sample.table
    if reading.columns or reading.text or reading.rating or names.familiar(table.columns):
        return
    for column in sample.columns("rating", set()):
        among_its_values = canonical(column.name) in map(canonical, list(column.values)[:300])
        if column.name and (among_its_values or number(column.name) is not None):
            raise InputError(
                f"{table.name}: its first row, {listing(table.columns, 4)}, looks like a rating "
                "and not like a header. Add a header, or name the columns with --columns; if it "
                "is the header, name the text's column with --text."
            )


def _refuse_false_repeats(sample: Sample, layout: Layout) -> None:
    """Rows that look like repeated ratings of one item may be of another criterion or system."""
    table = sample.table
    # Without annotators, any column may describe the raters, so only a telling name counts.
    candidates = [
        column.index
        for column in map(sample.column, layout.unused(table))
        if names.is_part(column.name) or (layout.annotator and _may_be_rated(column))
    ]
    if not candidates:
        return
    block = table.block.take(sample.kept_rows)
    who_and_what = [*layout.annotator, *layout.item, *layout.text, *layout.item_by]
    key = as_one_column([block.cells[column] for column in who_and_what])
    repeats = len(block) - len(key.values)

    def share_parted_by(columns: list[int]) -> float:
        parts = distinct_rows([key, *(block.cells[column] for column in columns)])[1]
        return (len(parts) - len(key.values)) / repeats

    if repeats < len(block) / 10 or not share_parted_by(layout.rating):
        return
    if layout.annotator:
        telling = [c for c in candidates if share_parted_by([c]) > 0.9]
        telling = [
            c
            for c in telling
            if names.is_part(table.columns[c]) or share_parted_by(layout.rating) >= 0.25
        ]
    else:
        telling = parting_columns(block, key, candidates, least=0.5)
    if telling:
        raise InputError(
            f"{table.name}: one item is rated several times, in rows that differ in "
            f"{listing(table.titles(telling))}. If that is part of what was rated, repeat --item "
            "or "
            "--text for each part; in `score` and `estimate`, name a system with --by. If it is "
            "the "
            "question, pass it as --question-by, or choose one with --where COLUMN=VALUE. If these "
            "are true repeats, confirm that with --repeats first."
        )


def _may_be_rated(column: Column) -> bool:
    """Whether a column could hold a part of the item or the question, and is no note on a
    rating."""
    return not (
        column.numeric or names.is_about(column.name) or names.key(column.name) in names.ASIDE
    )


def text_columns(table: Table, fields: list[str], taken: set[int]) -> list[int]:
    """The columns that hold these fields: by name, or by looks where there is one field."""
    # `predict` puts input_ before the name of a column that is called like one of its own.
    matches = [
        table.matches(f"input_{name}")
        or table.matches(name)
        or table.matches(name.rpartition(".")[2])
        for name in fields
    ]
    if all(len(columns) == 1 for columns in matches):
        return [columns[0] for columns in matches]
    ours = {c for name in (SEEN, FLAG, DECISION, REVIEW, "likeliest") for c in table.matches(name)}
    return (
        find_text(Sample(table.head(SAMPLE_ROWS), Reading()), taken | ours)
        if len(fields) == 1
        else []
    )
