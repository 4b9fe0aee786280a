"""From the records of an export that nests or stacks its answers to one row per rating."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.core.scale import canonical, caseless
from dissensus.reading.formats import cells, names
from dissensus.reading.formats.blocks import Block, Cells, distinct_rows
from dissensus.reading.formats.json_values import embedded
from dissensus.reading.formats.nested import cell, flat_table, flatten, reshaped
from dissensus.reading.formats.table import JsonObject, Table, clean_id
from dissensus.reading.settings import Reading

_CONTROLS = ("rating", "choices", "number", "taxonomy", "selected")  # of Label Studio
_STACKED = re.compile(r"((input|answer)\.\D+?)_?(\d+)((?:[._].*)?)", re.IGNORECASE)


def _parsed(value: Any) -> Any:
    """A cell that holds JSON as what it holds."""
    inner = embedded(value) if isinstance(value, str) else None
    return value if inner is None else inner


def _objects(value: Any) -> list[JsonObject]:
    parsed = _parsed(value)
    return (
        [entry for entry in parsed if isinstance(entry, dict)] if isinstance(parsed, list) else []
    )


def _listed(value: Any) -> list[Any]:
    parsed = _parsed(value)
    return parsed if isinstance(parsed, list) else [parsed] * (parsed not in (None, ""))


def _answer(chosen: list[Any]) -> str:
    return cell(chosen[0] if len(chosen) == 1 else chosen or "")


def lewidi(table: Table, _: Reading) -> Table:
    """A text of several fields gets a column for each."""

    def rows(record: JsonObject) -> Iterator[JsonObject]:
        record = {key.strip().lower(): value for key, value in record.items()}
        text = _parsed(typed := record.pop("text", ""))
        parts = flatten(text) if isinstance(text, dict) else {"text": cell(typed)}
        fields = {f"text.{key}": value for key, value in parts.items() if value}
        yield record | fields | {"annotations": cell(record.get("annotations"))}

    return reshaped(table, rows)


def _chosen(value: Any) -> list[Any]:
    """The answers in a Label Studio control's value. A taxonomy's path is one answer."""
    given = [e for kind in _CONTROLS if isinstance(value, dict) for e in _listed(value.get(kind))]
    return [
        " > ".join(map(cell, answer)) if isinstance(answer, list) else answer for answer in given
    ]


def label_studio(table: Table, _: Reading) -> Table:
    """A row for each annotation of a task, with a column for each control."""

    def rows(task: JsonObject) -> Iterator[JsonObject]:
        data = flatten({"data": task.get("data") or {}})
        for annotation in _objects(task.get("annotations") or task.get("completions")) or [{}]:
            answers = defaultdict[str, list[Any]](list)
            for result in _objects(annotation.get("result")):
                if chosen := _chosen(result.get("value")):
                    answers[f"result.{caseless(cell(result.get('from_name')))}"] += chosen
            who = annotation.get("completed_by")
            cancelled = "true" in (
                caseless(cell(annotation.get(k))) for k in ("was_cancelled", "skipped")
            )
            yield {
                "status": "cancelled" * cancelled,
                "task": task.get("id"),
                "annotation_id": annotation.get("id"),
                "completed_by": who.get("id", who.get("email")) if isinstance(who, dict) else who,
                **data,
                **{key: _answer(labels) for key, labels in answers.items()},
            }

    flat = reshaped(table, rows)

    status, task, annotation, *rest = flat.block.cells
    ids = [task.map(clean_id), annotation.map(clean_id)]
    number, first_rows = distinct_rows(ids)
    is_again = (
        (first_rows[number] != np.arange(len(number)))
        & ids[0].array(bool, bool)
        & ids[1].array(bool, bool)
    )
    marked = Cells(np.where(is_again, len(status.values), status.codes), [*status.values, "again"])
    flat = flat.holding(Block(flat.block.places, [marked, task, annotation, *rest]))
    if any(
        '"selected"' in cell(task.get("annotations")) for _, task in islice(table.records(), 50)
    ):
        # A pairwise vote is about both texts, and about whatever they answer.
        flat.roles = {"text": flat.where_named(lambda name: name.startswith("data."))}
    return flat


def label_studio_flat(table: Table, _: Reading) -> Table:
    """A cell such as [{"rating": 3}] becomes its answer."""

    def plain(value: Any) -> Any:
        return _answer([answer for one in _objects(value) for answer in _chosen(one)]) or value

    return reshaped(table, lambda record: [{key: plain(v) for key, v in record.items()}])


def mturk(table: Table, reading: Reading) -> Table:
    """Answers that a crowd-form packed as JSON get columns, and each item of a HIT a row."""

    def unpacked(record: JsonObject) -> Iterator[JsonObject]:
        for answers in _objects(record.get(packed[0])):
            record = record | flatten(answers, "Answer.")
        yield {key: value for key, value in record.items() if key != packed[0]}

    packed = table.titles(table.matches("Answer.taskAnswers"))
    table = reshaped(table, unpacked) if packed else flat_table(table)
    stacked = {name: match for name in table.columns if (match := _STACKED.fullmatch(name))}
    inputs, answers = (
        {int(parts[3]) for parts in stacked.values() if caseless(parts[2]) == side}
        for side in ("input", "answer")
    )
    flagged = [
        c for n in [*reading.text, *reading.rating, *reading.question] for c in table.matches(n)
    ]
    if len(inputs) < 2 or inputs != answers or stacked.keys() & table.titles(flagged):
        return table
    hit = table.columns[table.matches("HITId")[0]]

    def unstacked(record: JsonObject) -> Iterator[JsonObject]:
        shared = {key: value for key, value in record.items() if key not in stacked}
        for number in sorted(inputs):
            own = {m[1] + m[4]: record[key] for key, m in stacked.items() if int(m[3]) == number}
            if any(own.values()):  # the last HIT may hold fewer
                yield shared | own | {hit: f"{record[hit]}/{number}"}

    table.note(f"each HIT holds {len(inputs)} items")
    if len(inputs) == 2:
        table.warn("each HIT was read as two items. If it is one pair, name each with --text.")
    return reshaped(table, unstacked)


def _responses(record: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    """Each question and response of an Argilla record, in any of the forms that it exports."""
    for key, value in flatten(record).items():
        if (users := record.get(f"{key}.users")) is not None:
            columns = map(_listed, (value, users, record.get(f"{key}.status")))
            for entry in zip_longest(*columns):
                response = dict(zip(("value", "user_id", "status"), entry, strict=True))
                yield key.removesuffix(".responses"), response
        for response in (entry for entry in _objects(value) if "user_id" in entry):
            if "value" in response:
                yield key.removeprefix("responses."), response
            for question, inner in flatten({"": response.get("values")}).items():
                if question.endswith(".value"):
                    yield question[1:].removesuffix(".value"), response | {"value": inner}


def argilla(table: Table, _: Reading) -> Table:
    """A row for each user's response to a record, with a column for each question."""

    def rows(record: JsonObject) -> Iterator[JsonObject]:
        by_user: dict[tuple[str, int], JsonObject] = defaultdict(dict)
        for question, response in _responses(record):
            who, status = cell(response["user_id"]), response.get("status")
            turn = sum(f"{question}.value" in row for (w, _), row in by_user.items() if w == who)
            answer = {"value": cell(response["value"]), "user_id": who}
            by_user[who, turn] |= {"user_id": who, "response_status": status}
            by_user[who, turn] |= flatten({question: answer})
        rest = {
            key: value
            for key, value in flatten(record).items()
            if not re.search(r"(^|[.-])(responses|suggestions?)\b", key)
            and not re.search("[\"']user_id[\"']", value)
        }
        return (rest | row for row in by_user.values() or [{}])

    return reshaped(table, rows)


def potato(table: Table, reading: Reading) -> Table:
    """The columns schema:::label, of which the chosen ones are filled, become one per schema."""
    if reading.shape in ("wide", "counts"):
        return flat_table(table)

    def rows(record: JsonObject) -> Iterator[JsonObject]:
        rest, answers = {}, defaultdict[str, list[str]](list)
        for key, value in flatten(record).items():
            match = re.fullmatch(r"label_annotations\.(.+?)\.(.+)", key) or re.fullmatch(
                r"(.+):::(.+)", key
            )
            if not match:
                rest[key] = value
                continue
            chosen, label = answers[f"label_annotations.{match[1]}"], match[2]
            if not cells.is_blank(value) and caseless(value) != "false":
                typed = caseless(label) in ("slider", "text_box", "number")
                chosen.append(value if typed else re.sub(r"(?i)^scale_(?=\d+$)", "", label))
        yield owner | rest | {key: _answer(labels) for key, labels in answers.items()}

    path = Path(table.name).absolute()  # the first version names the annotator only by the folder
    is_unnamed = path.stem == "annotated_instances" and not (
        table.matches("user") or table.matches("user_id")
    )
    owner = {"user": path.parent.name} if is_unnamed else {}
    return reshaped(table, rows)


def level_columns(table: Table, reading: Reading) -> Table | None:
    """The columns schema.level, each of which holds its level or nothing, become one per schema."""
    table, by_schema = flat_table(table), defaultdict[str, list[str]](list)
    for name, column in zip(table.columns, table.block.cells, strict=True):
        schema, _, level = name.rpartition(".")
        if schema and set(map(canonical, column.distinct()[1])) <= {canonical(level), ""}:
            by_schema[schema].append(name)
    schemas = {schema: own for schema, own in by_schema.items() if len(own) > 1}
    if reading.shape or not schemas:
        return None

    def rows(record: JsonObject) -> Iterator[JsonObject]:
        given = {schema: [record.pop(name) for name in own] for schema, own in schemas.items()}
        yield record | {
            schema: _answer(list(filter(None, levels))) for schema, levels in given.items()
        }

    joined = reshaped(table, rows)
    joined.candidates = {"rating": [joined.columns.index(schema) for schema in schemas]}
    return joined


def doccano(table: Table, _: Reading) -> Table | None:
    """A member's file, in which each example stands once. CSV joins several labels with #."""
    member, (item, *_rest) = Path(table.name).stem, table.matches("id")
    ids = table.head(1000).block.cells[item].tolist()
    people = table.where_named(lambda name: names.is_annotator(name, names.ANNOTATOR | {"user"}))
    if len(set(ids)) < len(ids) or people or any(map(names.side, names.words(member))):
        return None
    label = table.columns[table.matches("label")[0]]

    def rows(record: JsonObject) -> Iterator[JsonObject]:
        given = record.get(label)
        chosen = given.split("#") if isinstance(given, str) else _listed(given)
        yield record | {label: _answer(chosen), "member": member}

    return reshaped(table, rows)
