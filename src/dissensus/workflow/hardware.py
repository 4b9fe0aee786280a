"""Where a job computes. It is not tracked, so a study can go on with other hardware."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from dissensus.study import paths
from dissensus.training.encoders.gpus import on_a_card, visible_cards


class Hardware(NamedTuple):
    """Where jobs compute. `jobs_per_gpu` is None if a cluster's scheduler hands out the GPUs."""

    device: str = "auto"
    jobs_per_gpu: int | None = None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold a place on one GPU for the block, if the job is local and torch can use that GPU."""
        from dissensus.training.encoders.devices import choose_device  # it imports torch

        with ExitStack() as place:
            if self.jobs_per_gpu and self.device in ("auto", "cuda"):
                place.enter_context(on_a_card(self.jobs_per_gpu, paths.CARD_LOCKS))
                if choose_device(self.device) != "cuda":
                    place.close()
            yield

    def encoder_threads(self, *, asks_for_card: bool) -> int:
        """The cores of a job that runs an encoder. On a GPU they are few, so all cards get work."""
        return 2 if self.device in ("auto", "cuda") and (asks_for_card or visible_cards()) else 16
