"""A heavy job's time and memory, from which to size its request to a cluster.

Snakemake's own `benchmark:` samples a job every 30 seconds, and sees only the launcher's client.
These figures are the kernel's, as for /usr/bin/time.
"""

import os
import resource
import sys
import time
from pathlib import Path

import psutil

from dissensus.core import storage
from dissensus.workflow import IS_FORK, LOG_FILE


def write_benchmark() -> None:
    """Write this process's figures beside its log, as a .tsv file with Snakemake's column names.

    A fork of the launcher has paid for no import, and holds the memory of all. It writes none.
    """
    if LOG_FILE not in os.environ:
        return
    path = Path(os.environ[LOG_FILE]).with_suffix(".tsv")
    if IS_FORK in os.environ:
        path.unlink(missing_ok=True)
        return
    usage = resource.getrusage(resource.RUSAGE_SELF)
    seconds = time.time() - psutil.Process().create_time()
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    figures = f"{seconds:.2f}\t{megabytes:.1f}\t{usage.ru_utime + usage.ru_stime:.2f}"
    storage.write_text(path, f"s\tmax_rss\tcpu_time\n{figures}\n")
