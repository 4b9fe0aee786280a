"""The facts about a dataset that `inspect` prints and the report shows."""

import re
from typing import Any

import numpy as np

from dissensus import agreement
from dissensus.errors import listing
from dissensus.items import Ratings
from dissensus.labels import most_frequent, sides
from dissensus.scale import Level

DISPUTED_ITEMS = 5
_CODE = re.compile(r"[A-Za-z]*[_-]?\d[\d_.-]*")  # Q1, item_12


def summarise(ratings: Ratings, positive_from: Level | None) -> dict[str, Any]:
    items = ratings.items
    counts, scale = items.counts, items.scale
    cut = scale.cut(positive_from)
    per_item, per_level = counts.sum(1), counts.sum(0)
    binary = sides(counts, cut)
    positive_share = float(binary[:, 1].sum() / per_item.sum()) if cut else None

    warnings = list(ratings.account.warnings)
    if positive_from is None and positive_share and positive_share > 0.8:
        warnings.append(
            f"By default the levels {listing(scale.levels[cut:])} are positive, which is "
            f"{positive_share:.0%} of the ratings. Set the first positive level with "
            "--positive-from."
        )
    if per_item.max() == 1:
        warnings.append(
            "Every item has one rating, so there is no disagreement to measure, and soft and hard "
            "labels are the same."
        )
    if items.field_names and all(_CODE.fullmatch(items.text(row)) for row in range(len(items))):
        warnings.append(
            "The texts look like ids, which tell a model nothing. Name the texts' column with "
            "--text, or their file with --texts."
        )
    if np.count_nonzero(per_level) == 1:
        warnings.append("Every rating is the same level, so there is nothing to learn.")

    dispute = np.nan_to_num(agreement.dispute(counts, ordered=scale.ordered))
    disputed = np.lexsort((-per_item, -dispute))[:DISPUTED_ITEMS]
    codes = ratings.annotator.codes
    return {
        "items": len(items),
        "ratings": int(per_item.sum()),
        "annotators": int(np.count_nonzero(np.bincount(codes[codes >= 0]))) or None,
        "scale": list(scale.levels),
        "ordered": scale.ordered,
        "level_counts": per_level.tolist(),
        "positive": list(scale.levels[cut:]) if cut else [],
        "positive_share": positive_share,
        "ratings_per_item": {
            "min": int(per_item.min()),
            "median": float(np.median(per_item)),
            "max": int(per_item.max()),
        },
        "dropped": dict(sorted(ratings.account.dropped.items())),
        "alpha": _rounded(agreement.krippendorff_alpha(counts, ordered=scale.ordered)),
        "observed_agreement": _rounded(agreement.observed_agreement(counts)),
        "level_ties": int((most_frequent(counts).sum(1) > 1).sum()),
        "binary_ties": int((binary[:, 0] == binary[:, 1]).sum()) if cut else None,
        "disputed": [
            {"text": items.text(row) or items.ids[row], "counts": counts[row].tolist()}
            for row in disputed
            if dispute[row] > 0
        ],
        "distant_annotators": agreement.distant_annotators(ratings),
        "warnings": warnings,
    }


def _rounded(value: float | None) -> float | None:
    """Without the last digits, which depend on the order of summation."""
    return None if value is None else round(value, 12)
