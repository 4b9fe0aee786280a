"""The CUDA cards that a process may use, and sharing them among jobs. torch is not imported."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_cards() -> list[str]:
    """The GPUs that CUDA_VISIBLE_DEVICES names, as SLURM sets it; or else all the machine's."""
    if _VISIBLE in os.environ:
        named = map(str.strip, os.environ[_VISIBLE].split(","))
        return [card for card in named if card.isdigit() or card.startswith(("GPU-", "MIG-"))]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True).stdout.split()
    return [card for card in listed if card.startswith("GPU-")]


@contextmanager
def on_a_card(jobs_per_card: int, locks: Path) -> Iterator[None]:
    """Wait for a free place, and see only that card. It must come before the first use of CUDA.

    Every card gets one job before any gets a second. A job that dies frees its place.
    """
    if not (cards := visible_cards()):
        yield
        return
    from filelock import FileLock, Timeout

    while True:
        for place, card in product(range(jobs_per_card), cards):
            lock = FileLock(locks / f"{card.replace('/', '_')}.{place}")
            with suppress(Timeout):
                lock.acquire(timeout=0)
            if lock.is_locked:
                os.environ[_VISIBLE] = card
                try:
                    yield
                finally:
                    lock.release()
                return
        time.sleep(0.2)
