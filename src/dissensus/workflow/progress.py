"""How far a run of Snakemake has come, as a bar on a terminal and as plain lines elsewhere.

It counts jobs, and gives no time left: a job takes from a moment to hours, by the data and the
hardware. A long encoding or fine-tuning prints its own estimate.
"""

import json
import sys
from collections import Counter
from typing import Any

from dissensus.core.errors import counted
from dissensus.core.meter import Meter
from snakemake_logger_plugin_dissensus import EVENT_MARK

_RULES_NAMED = 4


class Progress:
    """Takes Snakemake's output line by line. `finished` counts the finished jobs of each rule."""

    def __init__(self, hidden: set[str]) -> None:
        """Start with no jobs. Lines in `hidden` have been printed already, and are not repeated."""
        self.finished = Counter[str]()
        self._hidden = hidden
        self._meter: Meter | None = None

    @property
    def has_jobs(self) -> bool:
        """Whether Snakemake found anything to do."""
        return self._meter is not None

    def read(self, line: str) -> None:
        """Take note of an event, or print the line."""
        text, _, event = line.rstrip("\r\n").partition(EVENT_MARK)
        if text not in self._hidden and (text or not event):
            Meter.print(text)
        if event:
            self._note(json.loads(event))

    def _note(self, event: dict[str, Any]) -> None:
        if "planned" in event:
            jobs = Counter(event["planned"])
            most = ", ".join(f"{count} {rule}" for rule, count in jobs.most_common(_RULES_NAMED))
            others = ", and others" if len(jobs) > _RULES_NAMED else ""
            Meter.print(f"{counted(jobs.total(), 'job')} to run: {most}{others}.")
            self._meter = Meter(
                "Done:", "jobs", jobs.total(), estimates=False, delay=0, stream=sys.stdout
            )
        elif "finished" in event:
            self.finished[event["finished"]] += 1
        elif self._meter:
            self._meter.total = event["total"]  # a checkpoint may have added jobs
            self._meter.advance(event["done"] - self._meter.done)

    def close(self) -> None:
        """Show where it ended."""
        if self._meter:
            self._meter.close()
