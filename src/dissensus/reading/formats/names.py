"""What columns are commonly called."""

import re
from collections.abc import Iterable

from dissensus.core.scale import caseless

TEXT = {
    *("text", "comment", "sentence", "post", "tweet", "message", "content", "utterance"),
    *("review", "body", "document", "passage", "headline", "word", "token", "phrase"),
    *("stimulus", "question", "prompt", "premise", "hypothesis", "response", "answer"),
}
ASIDE = {
    "comment",
    "comments",
    "remarks",
    "feedback",
    "note",
    "notes",
    "reason",
    "reasons",
    "reasoning",
    "rationale",
    "justification",
    "explanation",
}
ANNOTATOR = {
    *("annotator", "ann", "annot", "rater", "worker", "coder", "judge", "labeler", "labeller"),
    *("participant", "respondent", "reviewer", "evaluator", "assessor", "grader", "contributor"),
    *("turker", "prolificp", "prolific", "completedby"),
}
# These name an item's author as often as its annotator.
PERSON = {"user", "subject", "person", "email", "emailaddress", "name"}
ITEM = {"item", "task", "hit", "example", "instance", "sample", "unit", "rev", *TEXT}
RATING = {"rating", "score", "label", "annotation", "judgment", "judgement", "vote", "grade"}
COUNT = {"n", "num", "count", "counts", "counter", "freq", "votes", "tally"}
GROUP = {
    *("conversation", "conv", "thread", "context", "dialogue", "dialog", "document", "doc"),
    *("article", "prompt", "author", "parent", "story", "video", "premise", "group"),
}
# Rows that differ in such a column are about different things, or answer different questions.
SYSTEMS = {"system", "model", "variant", "candidate", "generator", "checkpoint"}
PARTS = SYSTEMS | {
    "criterion",
    "criteria",
    "aspect",
    "dimension",
    "metric",
    "rubric",
    "question",
    "attribute",
}
# Rows that differ in such a column are a judge's repeated answers about one thing.
SAMPLES = {"sample", "run", "seed", "trial", "repeat", "rep", "attempt", "draw", "try", "iteration"}
# What a system is given, and what it gives back. Annotators need to see both.
PROMPTS = {"prompt", "question", "instruction", "input", "query", "context", "contexts", "premise"}
OUTPUTS = {
    *("response", "output", "completion", "answer", "reply", "summary", "translation", "text"),
    *("sentence", "post", "tweet", "message", "content", "utterance", "body", "document"),
    *("passage", "headline", "hypothesis", "conversation", "dialogue", "word", "phrase", "image"),
}
_BESIDE_TEXTS = {"user", "model", "actual", "generated", "retrieved", "source", "a", "b", "vars"}
_VERDICTS = {
    *(ASIDE - {"comment", "comments", "feedback"}),
    *RATING,
    *ANNOTATOR,
    *("verdict", "critique", "analysis", "evaluation", "assessment", "thought", "thoughts"),
    *("thinking", "scores", "grading", "metrics"),
}
_DERIVED = {
    *("mean", "avg", "average", "median", "sd", "std", "majority", "gold", "confidence"),
    *("time", "date", "duration", "unnamed"),
}
_ABOUT = {
    *_DERIVED,
    *("id", "ids", "index", "idx", "row", "order", "trial", "split", "batch", "fold", "url"),
    *("timestamp", "datetime", "seconds", "ms", "rt", "at", "start", "end", "year", "length"),
    *("age", "gender", "sex", "education", "race", "ethnicity", "country", "lang", "language"),
    *("email", "consent", "progress", "finished", "certainty", "total", "sum"),
}
_SIDES = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing", "tst"], "test"),
}


def words(name: str) -> list[str]:
    """The words in a name: `WorkerId`, `worker_id` and `Worker ID 2` all give worker, id."""
    return re.findall(r"[^\W\d_]+", caseless(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def key(name: str) -> str:
    """A name's letters and digits, less the path of a nested field."""
    head, _, tail = name.replace(":", ".").rpartition(".")
    return re.sub(r"[\W_]", "", caseless(tail if head and tail[:1].isalpha() else name))


def is_text(name: str) -> bool:
    """Whether a column's name says that it holds the item's text."""
    bare = key(name).rstrip("0123456789")
    return bare in TEXT or bare.removesuffix("s") == "text" or "text" in words(name)[-1:]


def is_shown(name: str) -> bool:
    """Whether a column's name says, beyond doubt, that it holds a prompt or an output."""
    own = set(words(name)) - _BESIDE_TEXTS
    return bool(own) and own <= PROMPTS | OUTPUTS


def is_prompt(name: str) -> bool:
    """Whether a column's name says that it holds what the systems were given."""
    return not PROMPTS.isdisjoint(words(name)) or "source" in words(name)


def is_verdict(name: str) -> bool:
    """Whether a column's name says that it holds someone's verdict, or their reasons for it."""
    return not _VERDICTS.isdisjoint(words(name))


def is_annotator(name: str, among: set[str] = ANNOTATOR) -> bool:
    """Whether a column's name says that it holds who rated."""
    bare = key(name)
    return bare in among or re.sub(r"(id|name|code|number)$", "", bare) in among


def is_item(name: str) -> bool:
    """Whether a column's name says that it holds the item's id."""
    bare = key(name)
    return bare in {"id", "item", "uid"} or (bare.endswith("id") and bare[:-2] in ITEM)


def is_part(name: str) -> bool:
    """Whether a column's name says that it holds the system or the criterion that a row is
    about."""
    return is_annotator(name, PARTS)


def is_rating(name: str) -> bool:
    """Whether a column's name says that it holds ratings."""
    return key(name).removesuffix("s") in RATING


def is_about(name: str) -> bool:
    """Whether a column tells about a rating (when, by whom, how fast) and is none itself."""
    parts = words(name)
    marked = _ABOUT & {*parts[-1:], key(name)} or _DERIVED & set(parts[:1])
    return not name or is_item(name) or bool(marked and len(parts) <= 4 and not is_rating(name))


def familiar(header: Iterable[str]) -> int:
    """How many cells look like column names."""
    return sum(
        is_text(cell) or is_item(cell) or is_rating(cell) or is_annotator(cell)
        for cell in header
        if len(cell) < 40 and not cell.startswith("{")
    )


def side(name: str) -> str | None:
    """The side of the split that a word such as dev stands for, if any."""
    return _SIDES.get(caseless(name))


def is_bookkeeping(name: str) -> bool:
    """Whether a survey's column is about the response. A rated text such as "at last" is not."""
    parts = set(words(name))
    fillers = {"in", "of", "your", "what", "is", "response", "taken", "recorded", "completion"}
    asks_about = bool(parts & _ABOUT) and parts <= _ABOUT | fillers | ANNOTATOR | {"address"}
    return not name or is_item(name) or asks_about
