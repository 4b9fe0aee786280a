"""The progress of long work: a bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from typing import Self, TextIO

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 15


class Meter:
    """Shows nothing until `delay` seconds have passed. A log gets no carriage return.

    With `estimates`, all units take about as long, so it also gives the time left.
    """

    def __init__(
        self,
        verb: str,
        units: str,
        total: int | None = None,
        *,
        done: int = 0,
        estimates: bool = True,
        delay: float = 5,
        stream: TextIO | None = None,
    ) -> None:
        self.total, self.done = total, done
        self._verb, self._units, self._estimates = verb, units, estimates
        self._stream, self._done_at_start = stream or sys.stderr, done
        self._start = time.monotonic()
        self._next_line = self._start + (delay or SECONDS_BETWEEN_LINES)
        self._ends_with_line = not delay
        self._bar = None
        if self._stream.isatty():
            self._bar = tqdm(
                total=total, file=self._stream, delay=delay, bar_format="{bar:20} {desc}"
            )

    @staticmethod
    def print(line: str) -> None:
        """Print a line above any bar."""
        tqdm.write(line, sys.stdout)
        sys.stdout.flush()

    def advance(self, units: int = 1) -> None:
        """Count some more as done."""
        self.done += units
        if self._bar is not None:
            self._bar.total, self._bar.desc = self.total, str(self)
            self._bar.update(self.done - self._bar.n)
        elif time.monotonic() >= self._next_line:
            print(self, file=self._stream, flush=True)
            self._next_line = time.monotonic() + SECONDS_BETWEEN_LINES
            self._ends_with_line = True

    def close(self) -> None:
        """Show the last state, if any was shown."""
        if self._bar is not None:
            self._bar.close()
        elif self._ends_with_line:
            print(self, file=self._stream, flush=True)

    def __str__(self) -> str:
        elapsed, made = time.monotonic() - self._start, self.done - self._done_at_start
        count = f"{self.done:,} of {self.total:,}" if self.total else f"{self.done:,}"
        text = f"{self._verb} {count} {self._units} in {tqdm.format_interval(elapsed)}"
        if self._estimates and self.total and made and self.done < self.total:
            text += (
                f"; about {tqdm.format_interval(elapsed / made * (self.total - self.done))} left"
            )
        return text

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
