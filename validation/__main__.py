"""Usage: python -m validation [--mirror DIR] [CHECK ...]

Prints the rows, and exits with 1 if one fails. If every check ran, the tables in docs/validation.md
are replaced too.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # each core runs a check of its own

import argparse
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from validation import (
    audit_annotators,
    audit_items,
    estimate_files,
    estimates,
    judges,
    live,
    models,
    promises,
    scores,
    second_week,
    studies,
    texts,
)
from validation.rows import Mirror, NoDataError, Row

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "validation.md"
GENERATED = "<!-- `make validate` writes all that follows. -->\n"
JOBS = {
    "`audit`: the items": audit_items.CHECKS,
    "`audit`: the annotators": audit_annotators.CHECKS,
    "`inspect` and `score`": [*scores.CHECKS, *judges.CHECKS],
    "`estimate` and `sample`": [*estimates.CHECKS, *estimate_files.CHECKS, *second_week.CHECKS],
    "Promises": [*promises.CHECKS, *live.CHECKS],
    "`train` and `predict`": [*models.CHECKS, *texts.CHECKS],
    "Studies": studies.CHECKS,
}
HEADER = (
    "| Statement | Held against | Draws | Bound | The trivial answer | dissensus | |\n"
    "|---|---|---|---|---|---|---|\n"
)


def rows_of(check, mirror):
    """A check's rows, or None if it needs data that are not at hand; and its seconds."""
    start = time.monotonic()
    try:
        return list(check(Mirror(mirror))), time.monotonic() - start
    except NoDataError:
        return None, 0
    except Exception as error:  # the other checks go on, and this one fails
        traceback.print_exc()
        return [Row(check.__name__, *"––––", type(error).__name__, holds=False)], 0


def lines(rows):
    return "".join(
        f"| {' | '.join(cells)} | {'holds' if holds else '**fails**'} |\n" for *cells, holds in rows
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("names", nargs="*", metavar="CHECK")
    options = parser.parse_args(arguments)
    known = {check.__name__: check for checks in JOBS.values() for check in checks}
    if unknown := set(options.names) - set(known):
        parser.error(f"no check is called {min(unknown)}. Choose from {', '.join(known)}.")

    found, start = {}, time.monotonic()
    with ProcessPoolExecutor() as pool:
        # The last jobs have the longest checks, so they start first and no core ends up idle.
        chosen = [known[name] for name in options.names or reversed(known)]
        running = {pool.submit(rows_of, check, options.mirror): check for check in chosen}
        for done in as_completed(running):
            check = running[done]
            rows, seconds = done.result()
            if rows is None:
                print(f"Skipped {check.__name__}: {options.mirror} is missing.", file=sys.stderr)
                continue
            found[check] = rows
            print(f"{check.__name__}, {seconds:.0f} s:\n{lines(rows)}", flush=True)
    holds = [row.holds for rows in found.values() for row in rows]
    minutes = (time.monotonic() - start) / 60
    told = (
        f"{sum(holds)} of {len(holds)} rows hold. They come from one run, which took "
        f"{minutes:.0f} minutes on {os.cpu_count()} cores."
    )
    print(told)
    if len(found) == len(known):
        tables = [
            f"## {job}\n\n{HEADER}{''.join(lines(found[check]) for check in checks)}"
            for job, checks in JOBS.items()
        ]
        written = PAGE.read_text("utf-8").partition(GENERATED)[0]
        PAGE.write_text("\n".join([written + GENERATED, f"{told}\n", *tables]), "utf-8")
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())
