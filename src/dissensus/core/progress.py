"""The progress of long work."""

import sys

from tqdm import tqdm


def progress(
    doing: str, units: str, total: int | None = None, done: int = 0, *, time_left: bool = False
) -> tqdm:
    """A bar that shows once the work has taken five seconds. In a log it is redrawn seldom.

    The `time_left` can be told only of even work, and not where the longest texts come first.
    """
    times = "[{elapsed}, {remaining} left]" if time_left else "[{elapsed}]"
    return tqdm(
        desc=doing,
        unit=f" {units}",
        total=total,
        initial=done,
        delay=5,
        mininterval=0.1 if sys.stderr.isatty() else 15,
        bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt}{unit} " + times if total else None,
    )
