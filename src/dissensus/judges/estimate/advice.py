"""The `sample` commands that an estimate advises. Each must work as it is written."""

import csv
import io
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.join.joined import Joined
from dissensus.judges.shown_texts import find_texts
from dissensus.reading.assemble.attributes import BLANK_GROUP
from dissensus.reading.settings import Dataset, options_of

_MOST_NAMED = 12  # groups; with more, the command draws from all of them


class SampleAdvice:
    """Words the commands, with the files and the flags that the estimate itself was given."""

    def __init__(
        self, joined: Joined, dataset: Dataset, options: EstimateOptions, values: Sequence[int]
    ) -> None:
        self._joined, self._dataset, self._options, self._values = joined, dataset, options, values

    def command(
        self, *amount: str, only: Mapping[str | None, Sequence[str]] = {}, anew: bool = False
    ) -> str:
        """A command that draws the `amount`, from the rows with `only` these values.

        A sample that is drawn `anew` takes no account of the ratings so far.
        """
        options, table = self._options, self._joined.table
        where = dict(options.answers_where) | {
            column: ["" if value == BLANK_GROUP else value for value in values]
            for column, values in only.items()
            if column and 0 < len(values) <= _MOST_NAMED
        }
        flags = {
            "ratings": [] if anew else options.sources,
            "by": filter(None, [options.by]),
            "paired-by": filter(None, [options.by and options.paired_by]),
            "pair": filter(None, [with_commas(options.pair)]),
            "answer": options.answer,
            "text": self._texts,
            "item": self._dataset.item
            if not anew or all(map(table.matches, self._dataset.item))
            else [],
            "answers-where": [f"{name}={value}" for name in where for value in where[name]],
        }
        words = [
            word for name, values in flags.items() for own in values for word in flag(name, own)
        ]
        names = (f"to_rate{f'_{number}' * (number > 1)}.csv" for number in count(1))
        out = next(name for name in names if not Path(name).exists())
        every = [options.table, *words, *self._reading_flags(), *amount, "--out", out]
        return f"dissensus sample {shlex.join(every)}"

    @cached_property
    def _texts(self) -> list[str]:
        """The texts that were rated, where `sample` would show others or would have to ask."""
        joined, table = self._joined, self._joined.table
        systems = [c for name in filter(None, [self._options.by]) for c in table.matches(name)]
        plain, doubtful = find_texts(table, {*self._values, *systems, *joined.pair})
        is_named = self._dataset.text and joined.text_columns
        return (
            table.titles(joined.text_columns or plain or doubtful) if doubtful or is_named else []
        )

    def _reading_flags(self) -> Iterator[str]:
        """The dataset's keys as flags, for its one question."""
        dataset = self._dataset
        keys = {key: getattr(dataset, key) for key in options_of(Dataset).keys() - {"text", "item"}}
        if dataset.asked:
            keys["question"] = [dataset.asked]
            keys["rating"] = [name for name in dataset.rating if name != dataset.asked]
        for key, option in options_of(Dataset).items():
            name, value = key.replace("_", "-"), keys.get(key)
            if key not in keys or value == Dataset.model_fields[key].default:
                continue
            if isinstance(value, dict):
                values = [f"{column}={own}" for column in value for own in value[column]]
            elif isinstance(value, list):
                values = value if option.repeatable else [with_commas(value)]
            else:
                values = [str(value)]
            for own in values:
                yield from [f"--{name}"] if value is True else flag(name, own)


def flag(name: str, value: object) -> list[str]:
    """A flag with its value. One that starts with a minus would be taken for another flag."""
    return [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]


def with_commas(values: Sequence[object]) -> str:
    """Several values as one flag takes them."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(values)
    return line.getvalue()
