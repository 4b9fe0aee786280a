"""One text for each id, where its rows leave the text out or spell it in several ways."""

from collections import Counter, defaultdict

import numpy as np

from dissensus.core.errors import counted, quoted
from dissensus.core.items import Fields
from dissensus.reading.assemble.collect import RawAnswers
from dissensus.reading.formats.table import letters

_Key = tuple[
    str, str, Fields
]  # an id, its side or its file, and its cells in the columns of `item_by`
_STRAY = 0.02  # up to this share of guessed ids may have several texts, and still be the items


def give_each_id_one_text(answers: RawAnswers, *, are_texts: bool, named: bool) -> None:
    """Fill in and unify the subjects' texts. If the user `named` the ids, each is one item.

    By row, a rating belongs to the text beside it, so blanks are filled in from its own file alone,
    and an id may have several texts.
    """
    subjects, by_row = answers.subjects, answers.reading.by_row
    if not (answers.field_names and any(subjects.ids)) or len(set(subjects.ids)) == len(subjects):
        return
    scope = list(map(str, answers.file_of_subjects.tolist())) if by_row else subjects.sides
    keys: list[_Key] = list(zip(subjects.ids, scope, subjects.parts, strict=True))
    given = {
        key: text for key, text in zip(keys, subjects.fields, strict=True) if key[0] and any(text)
    }
    subjects.fields = [
        text if any(text) else given.get(key, text)
        for key, text in zip(keys, subjects.fields, strict=True)
    ]
    if are_texts and not by_row:
        _unify(answers, keys, named)


def _unify(answers: RawAnswers, keys: list[_Key], named: bool) -> None:
    """Each id and side keeps its commonest text. Ids may start again in another file."""
    fields = answers.subjects.fields
    files = answers.file_of_subjects.tolist()
    if named and _ids_run_across_files(keys, fields, files):
        files = [0] * len(files)
    uses = np.bincount(answers.subject, minlength=len(keys)).tolist()
    texts = defaultdict[object, Counter[Fields]](Counter)
    for key, text, file, times in zip(keys, fields, files, uses, strict=True):
        texts[key, file][text] += times * bool(key[0])
    several = sum(len(+spelled) > 1 for spelled in texts.values())
    if not several and len(answers.first_subjects) == 1:
        return
    commonest = {
        key: min(spelled, key=lambda t: (-spelled[t], t)) for key, spelled in texts.items()
    }
    trusted = named or several <= _STRAY * len(texts)
    changed = set()
    kept: dict[object, Fields] = {}
    for index, (key, own, file) in enumerate(zip(keys, fields, files, strict=True)):
        usual = commonest[key, file]
        text = usual if trusted or _loosely(usual) == _loosely(own) else own
        text = kept.setdefault((key, _loosely(text)), text)
        if key[0] and text != own:
            fields[index] = text
            changed.add(key[0])
    if changed:
        answers.log.warnings.append(
            f"{counted(len(changed), 'id')} had several texts, such as {quoted(min(changed))}. "
            "Each is one item, with its commonest text. If they are different items, repeat "
            "--item with a column that tells them apart."
        )


def _ids_run_across_files(keys: list[_Key], fields: list[Fields], files: list[int]) -> bool:
    """Whether most ids that several files share have one text in them, but for garbled letters."""
    texts = defaultdict[object, dict[int, str]](dict)
    for key, text, file in zip(keys, map("".join, fields), files, strict=True):
        texts[key][file] = letters(text.encode("ascii", "ignore").decode()).strip() or text
    shared = [set(by_file.values()) for by_file in texts.values() if len(by_file) > 1]
    return 2 * sum(len(spellings) == 1 for spellings in shared) > len(shared)


def _loosely(fields: Fields) -> Fields:
    return tuple(map(letters, fields))
