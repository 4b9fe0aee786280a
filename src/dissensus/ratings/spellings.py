"""One text for each id, where its rows leave the text out or spell it in several ways."""

from collections import Counter, defaultdict

import numpy as np

from dissensus.core.errors import counted, quoted
from dissensus.core.items import Fields
from dissensus.ratings.collect import Answers
from dissensus.ratings.formats.table import letters
from dissensus.ratings.subjects import Subject

_STRAY = 0.02  # up to this share of guessed ids may have several texts, and still be the items


def with_one_text_per_id(answers: Answers, *, are_texts: bool, named: bool) -> list[Subject]:
    """The subjects, with one text for each id. If the user `named` the ids, each is one item."""
    subjects = answers.subjects
    ids = {s.id for s in subjects}
    if not answers.field_names or len(ids) == len(subjects) or ids == {""}:
        return subjects
    given = {(s.id, s.side): s.fields for s in subjects if s.id and any(s.fields)}
    subjects = [
        s if any(s.fields) else s._replace(fields=given.get((s.id, s.side), s.fields))
        for s in subjects
    ]
    return _unified(subjects, answers, named) if are_texts else subjects


def _unified(subjects: list[Subject], answers: Answers, named: bool) -> list[Subject]:
    """Each id keeps its commonest text. Ids may start again in another file or side."""
    files = np.searchsorted(answers.first_subjects, np.arange(len(subjects)), "right").tolist()
    if named and _ids_run_across_files(subjects, files):
        files = [0] * len(files)
    uses = np.bincount(answers.subject, minlength=len(subjects)).tolist()
    texts = defaultdict[object, Counter[Fields]](Counter)
    for subject, file, times in zip(subjects, files, uses, strict=True):
        texts[subject.id, subject.side, file][subject.fields] += times * bool(subject.id)
    several = sum(len(+spelled) > 1 for spelled in texts.values())
    if not several and len(answers.first_subjects) == 1:
        return subjects
    commonest = {
        key: min(spelled, key=lambda t: (-spelled[t], t)) for key, spelled in texts.items()
    }
    trusted, changed = named or several <= _STRAY * len(texts), {}
    kept: dict[object, Fields] = {}
    for index, (subject, file) in enumerate(zip(subjects, files, strict=True)):
        usual = commonest[subject.id, subject.side, file]
        same = trusted or _loosely(usual) == _loosely(subject.fields)
        text = usual if same else subject.fields
        text = kept.setdefault((subject.id, subject.side, _loosely(text)), text)
        if subject.id and text != subject.fields:
            subjects[index], changed[subject.id] = subject._replace(fields=text), text
    if changed:
        answers.log.warnings.append(
            f"{counted(len(changed), 'id')} had several texts, such as {quoted(min(changed))}. "
            "Each is one item, with its commonest text. If they are different items, repeat "
            "--item with a column that tells them apart."
        )
    return subjects


def _ids_run_across_files(subjects: list[Subject], files: list[int]) -> bool:
    """Whether most ids that several files share have one text in them, but for garbled letters."""
    texts = defaultdict[object, dict[int, str]](dict)
    for subject, file in zip(subjects, files, strict=True):
        plain = letters("".join(subject.fields).encode("ascii", "ignore").decode())
        texts[subject.id, subject.side][file] = plain or "".join(subject.fields)
    shared = [set(by_file.values()) for by_file in texts.values() if len(by_file) > 1]
    return 2 * sum(len(spellings) == 1 for spellings in shared) > len(shared)


def _loosely(fields: Fields) -> Fields:
    return tuple(map(letters, fields))
