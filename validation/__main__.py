"""Usage: python -m validation [--mirror DIR] [CHECK ...]

Prints the table, and exits with 1 if a row fails. If every check ran, the table in docs/results.md
is replaced too.
"""

import argparse
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from validation import CHECKS
from validation.rows import NoDataError, Run

ROOT = Path(__file__).resolve().parents[1]
HEADER = "| Statement | Held against | The trivial answer | dissensus | |\n|---|---|---|---|---|\n"


def rows_of(check, run):
    """A check's rows, or None if it needs data that are not at hand."""
    try:
        with threadpool_limits(1):
            return list(check(run))
    except NoDataError:
        return None


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("names", nargs="*", metavar="CHECK")
    options = parser.parse_args(arguments)
    known = {check.__name__: check for check in CHECKS}
    if unknown := set(options.names) - set(known):
        parser.error(f"no check is called {min(unknown)}. Choose from {', '.join(known)}.")
    chosen = [known[name] for name in options.names] or CHECKS

    table, failures, complete = HEADER, 0, not options.names
    print(HEADER, end="")
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(rows_of, run=Run(options.mirror)), chosen)
        for check, rows in zip(chosen, results, strict=True):
            if rows is None:
                print(f"Skipped {check.__name__}: {options.mirror} is missing.", file=sys.stderr)
                complete = False
            for *cells, holds in rows or []:
                line = f"| {' | '.join(cells)} | {'holds' if holds else '**fails**'} |\n"
                print(line, end="", flush=True)
                table, failures = table + line, failures + (not holds)
    if complete:
        page = ROOT / "docs" / "results.md"
        old_table = re.escape(HEADER) + r"(\|.*\n)*"
        page.write_text(re.sub(old_table, lambda _: table, page.read_text("utf-8")), "utf-8")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
