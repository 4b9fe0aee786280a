"""Words and phrases that several jobs' sentences share."""

import textwrap
from collections.abc import Iterable

from dissensus.stats.metrics import metric_named

_SCORES = {
    "brier": "Brier score",
    "brier_binary": "yes/no Brier score",
    "rps": "ranked probability score",
    "kl": "KL divergence",
    "emd": "earth mover's distance",
}


def score_words(metric: str) -> str:
    """What a sentence calls a metric."""
    return _SCORES.get(metric, metric_named(metric).title.lower())


def sentence(words: str) -> str:
    """The words with a capital letter in front."""
    return words[:1].upper() + words[1:]


def paragraphs(lines: Iterable[str]) -> str:
    """Each line that is not empty, wrapped for a terminal."""
    return "\n".join(textwrap.fill(line, 100, break_on_hyphens=False) for line in lines if line)
