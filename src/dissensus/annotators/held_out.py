"""Ratings that are set aside, so that the weight of each source of evidence needs no gold."""

import numpy as np

ENOUGH_HELD_OUT = 20_000  # ratings
_CELLS_AT_A_TIME = 2_000_000


def shuffled_places(item: np.ndarray, answer: np.ndarray) -> np.ndarray:
    """A seeded random place for each rating, whatever the order of the file's rows."""
    place = np.empty(len(item), int)
    place[np.lexsort((answer, item))] = np.random.default_rng(0).permutation(len(item))
    return place


def in_chunks(rows: int, width: int) -> list[np.ndarray]:
    """The numbers of the rows, in parts small enough to hold `width` numbers for each."""
    return np.array_split(np.arange(rows), 1 + rows * width // _CELLS_AT_A_TIME)
