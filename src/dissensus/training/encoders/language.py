"""Which language texts are in. The default encoder reads English alone."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from dissensus.core.items import Fields, hash64

NOT_ENGLISH = (
    "Many of the texts are not in English, so the encoder is multilingual. To use another, name it."
)
CHARACTERS = 300  # of a text are enough
NO_WORDS = r"https?://\S+|[@#]\w+|<\w+>"
CLEAR_LEAD = 15  # of one language over another, in log-likelihood
_SAMPLE = 500
LEAST_BYTES = 12  # a shorter text does not show its language
_SHORT_ONES = 8  # are taken together
_MOST_FOREIGN = 0.2  # of the texts


def likelihoods(text: str) -> dict[str, float]:
    """The log-likelihood of each language."""
    import py3langid  # it loads its model

    return dict(py3langid.rank(re.sub(NO_WORDS, "", text)[:CHARACTERS].lower()))


def lead_over(text: str, known: Collection[str]) -> float:
    """How far a text's likeliest language is ahead of the `known` ones."""
    if len(text.encode()) < LEAST_BYTES:
        return 0
    of = likelihoods(text)
    return max(of.values()) - max(of[name] for name in known)


def other_language(text: str, known: Collection[str]) -> str | None:
    """The language that a text is clearly in, if that is none of the `known` ones."""
    of = likelihoods(text)
    best = max(of, key=of.__getitem__)
    return best if of[best] - max(of[name] for name in known) > CLEAR_LEAD else None


def sample_of(items: Sequence[Fields]) -> list[str]:
    """Some of the items' texts, from all their fields, whatever their order."""
    texts = {text[:CHARACTERS] for item in items for text in item if text}
    return sorted(texts, key=lambda text: hash64([text]))[:_SAMPLE]


def _passages(texts: Sequence[str]) -> list[list[str]]:
    """Each text by itself, but for the short ones, which are taken several at a time."""
    short = [text for text in texts if len(text.encode()) < LEAST_BYTES]
    together = [short[start : start + _SHORT_ONES] for start in range(0, len(short), _SHORT_ONES)]
    return [[text] for text in texts if text not in short] + together


def commonest_language(texts: Sequence[str]) -> str:
    """The language that is likeliest for the texts together."""
    total = Counter[str]()
    for passage in _passages(texts):
        total.update(likelihoods(" ".join(passage)))
    return max(total, key=total.__getitem__, default="en")


def is_english(items: Sequence[Fields]) -> bool:
    """Whether at most a fifth of the texts are clearly in another language, by a sample of them."""
    texts = sample_of(items)
    foreign = sum(len(own) for own in _passages(texts) if other_language(" ".join(own), ["en"]))
    return foreign <= _MOST_FOREIGN * len(texts)
