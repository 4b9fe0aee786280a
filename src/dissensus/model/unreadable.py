"""Texts that a model cannot judge: in a script or a language that it hardly met, or too long.

Distance in the embedding space does not find them, so the rules look at the text itself.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dissensus.core.items import Fields
from dissensus.core.storage import Record
from dissensus.training.encoders import language

_LEAST_SHARE = 0.01  # of the rated texts, that must use a script or a language
_LONG_SHARE = 0.01  # of them, that count as too long
_LEADS = (8, 10, 12, 15, 20)  # the least of these that marks few of the rated texts is used


def scripts_of(text: str) -> Counter[str]:
    """How many letters a text has of each script, by the first word of their Unicode names."""
    scripts = Counter[str]()
    for character, times in Counter(text).items():
        if character.isalpha():
            scripts[unicodedata.name(character, "UNKNOWN").split()[0]] += times
    return scripts


class TextLimits(Record):
    """What the rated texts were like."""

    scripts: list[str]
    length: int  # in characters, which nearly all of them keep to
    languages: list[str] = []  # from format 5 on
    lead: float = language.CLEAR_LEAD  # that another language must have over those

    @classmethod
    def of(cls, items: Sequence[Fields]) -> "TextLimits":
        """The scripts, the languages and the length of these items."""
        texts = list(map("".join, items))
        users = Counter(script for text in texts for script in scripts_of(text))
        common = [script for script, count in users.items() if count >= _LEAST_SHARE * len(texts)]
        # A standard error lower, so that few rated texts do not set too strict a limit by luck.
        longer = max(_LONG_SHARE - np.sqrt(_LONG_SHARE / len(texts)), 0)
        length = np.quantile(list(map(len, texts)), 1 - longer, method="higher")
        sample = language.sample_of(items)
        main = language.commonest_language(sample)
        clear = Counter(language.other_language(text, [main]) for text in sample)
        least = max(_LEAST_SHARE * len(sample), 2)
        known = sorted({main, *(name for name, count in clear.items() if name and count >= least)})
        leads = np.array([language.lead_over(text, known) for text in sample])
        lead = next((own for own in _LEADS if (leads > own).sum() <= least / 2), _LEADS[-1])
        return cls(scripts=sorted(common), length=int(length), languages=known, lead=lead)

    def reason(self, item: Fields) -> str:
        """Why an item goes to review whatever its score; or "" if the model can judge it."""
        text = "".join(item)
        letters = scripts_of(text)
        foreign = sum(count for script, count in letters.items() if script not in self.scripts)
        # One foreign letter among others is a symbol, as in an emoticon or a formula.
        if foreign > 1 or 0 < foreign == letters.total():
            return "other_script"
        if len(text) > self.length:
            return "too_long"
        leads = (language.lead_over(field, self.languages) for field in item if self.languages)
        return "other_language" if any(lead > self.lead for lead in leads) else ""


def reasons_for(limits: TextLimits | None, items: Sequence[Fields]) -> np.ndarray:
    """Each item's reason. A model of anything but whole texts has no limits, and so no reasons."""
    of_item = {item: limits.reason(item) if limits else "" for item in set(items)}
    return np.array([of_item[item] for item in items], object)
