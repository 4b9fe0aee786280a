"""Choosing one setting of each sweep on validation items, so that only that one is tested."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dissensus.core.runs import SETTING, Condition
from dissensus.model.selection import best_calibrator
from dissensus.training.predictions import Predictions, by_system


def under_sweep_names(runs: Sequence[Predictions], swept: Mapping[str, str]) -> list[Predictions]:
    """The runs under the names that the config gives, each with its own `setting` beside.

    `swept` gives the written condition of each one whose arguments are swept.
    """
    renamed = []
    for predictions in runs:
        run = predictions.run
        family, _, setting = run.model.partition(SETTING)
        if written := swept.get(str(run.condition)):
            arguments = re.findall(r"\((.*?)\)", str(run.condition))
            setting = " ".join(filter(None, [setting, *arguments]))
            run = run._replace(**Condition.parse(written)._asdict())
        renamed.append(replace(predictions, run=run._replace(model=family), setting=setting))
    return renamed


def chosen_settings(runs: Sequence[Predictions]) -> list[Predictions]:
    """Of each system's runs, those of the setting that is best on validation items.

    Where seeds have splits of their own, each chooses for itself, as one's validation items are
    another's test items.
    """
    chosen = []
    for own in by_system(runs).values():
        by_split = defaultdict(list)
        for run in own:
            by_split[run.test_rows.tobytes()].append(run)
        kept = [run for alike in by_split.values() for run in _best_setting(alike)]
        seeds = list(dict.fromkeys(run.run.seed for run in own))
        chosen += sorted(kept, key=lambda run: seeds.index(run.run.seed))
    return chosen


def _best_setting(runs: list[Predictions]) -> list[Predictions]:
    settings = defaultdict(list)
    for run in runs:
        settings[run.setting].append(run)
    return min(settings.values(), key=lambda seeds: best_calibrator(seeds)[1])
