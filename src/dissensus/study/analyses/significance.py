"""Paired bootstrap tests between the systems: as trained, and after calibration."""

import pandas as pd
from matplotlib.figure import Figure

from dissensus.core.errors import counted
from dissensus.core.runs import System
from dissensus.model.selection import best_calibrator
from dissensus.render.display_names import (
    main_metric_of,
    shared_metric_of,
    twins_in,
    without_twins,
)
from dissensus.render.look import current_look
from dissensus.render.text_tables import Tables, TextTable, heading
from dissensus.render.theme import is_wide, legend, row_panels
from dissensus.render.wording import score_words
from dissensus.stats.claims import TOO_LITTLE, is_significant
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.comparisons import asked_metrics, asked_pairs, compare, with_validation
from dissensus.study.report.styles import styles_of
from dissensus.study.report.table_layouts import (
    ANNOTATOR_METRICS,
    RATER_METRICS,
    significance_table,
)
from dissensus.study.tables import with_baseline
from dissensus.training.predictions import by_system

# The documented files are views of one table of tests, and of one of intervals.
_VIEWS = {"none": "", "temperature": "fitted_", "best": "calibrated_"}


def tables(given: AnalysisInputs) -> Tables:
    """Each system's intervals and each pair's tests, under each `calibrator`."""
    asked, systems = given.comparison, by_system(given.runs + given.most_frequent)
    pairs, metrics = asked_pairs(given.runs, asked), asked_metrics(given.runs, asked)
    pairs += [
        (system, own) for system in by_system(given.runs) for own in by_system(given.most_frequent)
    ]
    best = {system: best_calibrator(seeds)[0] for system, seeds in systems.items()}
    views, every = {}, []
    for calibrator, prefix in _VIEWS.items():
        is_best = calibrator == "best"
        runs = [
            run.under(best[system] if is_best else calibrator, cross_fitted=is_best)
            for system, seeds in systems.items()
            for run in seeds
        ]
        further = ANNOTATOR_METRICS if calibrator == "temperature" else ()
        own_metrics = list(dict.fromkeys([*metrics, *further]))
        intervals, tests = compare(given.dataset, runs, own_metrics, pairs, given.draws)
        every.append(tests.assign(calibrator=calibrator))
        views[f"{prefix}significance"] = tests
        views[f"{prefix}intervals"] = with_validation(intervals, runs) if prefix else intervals

    if asked.test_metrics and not asked.keeps_usual:
        shown = [*asked.test_metrics, given.runs[0].main]
        views["significance"] = views["significance"][views["significance"]["metric"].isin(shown)]
    calibrated, fitted = views["calibrated_intervals"], views["fitted_intervals"]
    calibrated["calibrator"] = [
        best[System(*row)] for row in calibrated[list(System._fields)].to_numpy()
    ]
    of_raters = fitted[fitted["metric"].isin([*RATER_METRICS, given.runs[0].main])]
    of_raters = of_raters.drop(columns=["validation", "ats"])
    return views | {
        "tests": pd.concat(every, ignore_index=True),
        "rater_calibration": given.supported(of_raters).assign(chosen=given.chosen(of_raters)),
    }


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The tests before temperature scaling, and after it."""
    return [
        significance_table(title, tables["significance"]),
        significance_table(f"{title}, at fitted temperatures", tables["fitted_significance"]),
    ]


def sentences(tables: Tables) -> list[str]:
    """How many differences in the main metric are clear, before temperature scaling and after."""
    before, after = tables["significance"], tables["fitted_significance"]
    if not len(before):
        return ["Only one system was trained, so nothing is compared."]
    if before["p"].isna().all():
        return [f"Whether the systems differ: {TOO_LITTLE}."]
    metric = main_metric_of(before)
    metric = metric if metric in set(before["metric"]) else before["metric"].iloc[0]
    before, after = (tests[tests["metric"] == metric] for tests in (before, after))
    clear_before, clear_after = (
        sum(map(is_significant, tests["p_holm"])) for tests in (before, after)
    )
    return [
        f"Of {counted(len(before), 'comparison')} of the {score_words(metric)}, Holm's test finds "
        f"{clear_before} clear before temperature scaling, and {clear_after} after it."
    ]


def draw_comparison(tables: Tables) -> Figure:
    """Each system's 95% interval, and then those of the differences from one reference.

    A figure for one column of a paper shows the first metric alone.
    """
    look = current_look.get()
    every, tests = (
        tables[_VIEWS[look.calibrator] + name] for name in ("intervals", "significance")
    )
    twins, intervals = twins_in(every), without_twins(every)
    styles = styles_of(every) | styles_of(intervals)
    tests = tests[~tests["condition"].isin(twins) & ~tests["baseline"].isin(twins)]
    usual = [look.metric] if look.metric else [shared_metric_of(intervals), "f1", "accuracy"]
    known = list((tests if len(tests) else intervals.dropna(subset="low"))["metric"].unique())
    metrics = ([name for name in usual if name in known] or known or usual)[: 2 if is_wide() else 1]
    intervals = intervals[intervals["metric"].isin(metrics)]
    parts = {"Each system": intervals.assign(value=intervals["mean"])}
    if len(tests := tests[tests["metric"].isin(metrics)]):
        sides = pd.concat([tests["baseline"], tests["condition"]])
        reference = sides.value_counts(sort=False).idxmax()
        against = with_baseline(reference, tests)
        parts[f"Difference from {reference}"] = against.assign(value=against["delta"])
    names = {title: list(dict.fromkeys(part["condition"])) for title, part in parts.items()}
    figure, axes = row_panels(list(names.items()), len(metrics))
    for row_axes, (title, part) in zip(axes, parts.items(), strict=True):
        for ax, metric in zip(row_axes, metrics, strict=True):
            for row in part[part["metric"] == metric].itertuples():
                style, y = styles[row.condition], names[title].index(row.condition)
                ax.plot([row.low, row.high], [y, y], color=style["color"], linewidth=1.4)
                ax.plot(row.value, y, **style)
            if "delta" in part:
                ax.axvline(0, color="0.3", linewidth=0.8)
            ax.set_xlabel(heading(metric))
            ax.ticklabel_format(axis="x", style="plain", useOffset=False)
    legend(figure, {"95% bootstrap interval": {"color": "0.3", "linewidth": 1.4}})
    return figure
