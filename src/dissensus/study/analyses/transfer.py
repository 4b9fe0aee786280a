"""Every system on other datasets' test items: as it is, and after calibrating on those."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from dissensus.core.labels import label_named
from dissensus.render.display_names import display, main_metric_of, named
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, metric_value
from dissensus.render.theme import panels, wrapped
from dissensus.stats.metrics import metric_named
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.comparisons import asked_metrics, asked_pairs, compare
from dissensus.study.report.phrases import contrast, described
from dissensus.study.report.table_layouts import significance_table

# The share of positive items differs between datasets, which a temperature alone cannot mend.
_STATES = {"none": "As it is", "bias": "Calibrated on the target"}


def tables(given: AnalysisInputs) -> Tables:
    """Each system's intervals on each `target`, its own dataset among them, and the tests."""
    own = [run for run in given.runs if not run.run.system.is_outside]
    pairs, metrics = asked_pairs(own, given.comparison), asked_metrics(own, given.comparison)
    figures, tests = [], []
    for target, runs in ({given.dataset: own} | given.transfers).items():
        for calibrator in _STATES:
            under = [run.under(calibrator, cross_fitted=False) for run in runs]
            intervals, tested = compare(given.dataset, under, metrics, pairs, given.draws)
            where = {"target": target, "calibrator": calibrator}
            figures.append(
                intervals.assign(
                    **where, items=len(runs[0].test_rows), chosen=given.chosen(intervals)
                )
            )
            tests.append(tested.assign(**where))
    return {"transfer": pd.concat(figures), "transfer_significance": pd.concat(tests)}


def _main_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the main metric, or of the yes/no one unless every target has that."""
    metric, cells = main_metric_of(table), ["dataset", "encoder", "target"]
    has_all = len(table[table["metric"] == metric].groupby(cells)) == len(table.groupby(cells))
    return table[table["metric"] == (metric if has_all else "brier_binary")]


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """Systems by targets, before calibration and after it; and the tests on each target."""
    table, tests, laid_out = _main_rows(tables["transfer"]), tables["transfer_significance"], []
    metric, targets = table["metric"].iloc[0], list(table["target"].unique())
    for calibrator, state in _STATES.items():
        rows = []
        for name, own in table[table["calibrator"] == calibrator].groupby("condition", sort=False):
            cells = {row.target: metric_value(row.mean, metric) for row in own.itertuples()}
            rows.append([str(name), *(cells.get(target, ABSENT) for target in targets)])
        caption = f"{title}: {heading(metric)} on each target's test items, {state.lower()}"
        laid_out.append(TextTable(caption, ["Condition", *map(display, targets)], rows))
    tests = tests[(tests["metric"] == metric) & (tests["target"] != tests["dataset"])]
    for (target, calibrator), own in tests.groupby(["target", "calibrator"], sort=False):
        where = f"{title}, on {display(str(target))}, {_STATES[str(calibrator)].lower()}"
        laid_out.append(significance_table(where, own))
    return laid_out


def sentences(tables: Tables) -> list[str]:
    """For each target: how the chosen system does there, against the hard label that does best."""
    table, tests, lines = _main_rows(tables["transfer"]), tables["transfer_significance"], []
    sign = metric_named(metric := table["metric"].iloc[0]).sign
    for (target, calibrator), own in table.groupby(["target", "calibrator"], sort=False):
        if target == own["dataset"].iloc[0] or not own["chosen"].any():
            continue
        chosen, means = next(own[own["chosen"]].itertuples()), own.set_index("condition")["mean"]
        cell = tests[(tests["target"] == target) & (tests["calibrator"] == calibrator)]
        rivals = [
            test
            for test in cell[cell["metric"] == metric].itertuples()
            if test.condition == chosen.condition and not label_named(test.baseline_label).soft
        ]
        start = f"On {target}, {_STATES[str(calibrator)].lower()}, {described(chosen)},"
        if not rivals:
            lines.append(f"{start} scores {metric_value(chosen.mean, metric)} ({heading(metric)}).")
            continue
        test = min(rivals, key=lambda own: sign * means[own.baseline])
        lines.append(
            f"{start} is compared with {label_named(test.baseline_label).meaning}. "
            f"{contrast(test, chosen.mean, means[test.baseline])}"
        )
    return lines


def draw_transfer(table: pd.DataFrame) -> Figure:
    """Sources by targets, for each source's chosen system, shaded up to twice a target's best."""
    table = _main_rows(named(table)).query("chosen")
    metric, has_one_encoder = table["metric"].iloc[0], table["encoder"].nunique() == 1
    sources = table["dataset"].map(display)
    table = table.assign(
        source=sources if has_one_encoder else sources + ", " + table["encoder"].map(display),
        shown=table["target"].map(display),
    )
    rows = list(table["source"].unique())
    columns = list(dict.fromkeys([*sources, *table["shown"]]))
    errors = metric_named(metric).sign * table["mean"]
    best = errors.groupby(table["shown"].to_numpy()).transform("min")
    table = table.assign(shade=((errors - best) / (best.abs() + 1e-12)).clip(upper=1).to_numpy())
    figure, axes = panels(list(_STATES.values()), 1.5 + 0.32 * len(rows), 3)
    for ax, calibrator in zip(axes, _STATES, strict=True):
        own = table[table["calibrator"] == calibrator]
        shade, mean = (
            own.pivot(index="source", columns="shown", values=name).reindex(
                index=rows, columns=columns
            )
            for name in ("shade", "mean")
        )
        sns.heatmap(
            shade,
            annot=mean,
            fmt=".3f",
            cmap="Blues",
            vmin=-0.1,
            vmax=1.3,
            cbar=False,
            linewidths=1,
            xticklabels=[wrapped(name, 1) for name in columns],
            yticklabels=[wrapped(name, 1) for name in rows],
            ax=ax,
        )
        ax.set_xticks(ax.get_xticks(), ax.get_xticklabels(), rotation=30, ha="right")
        ax.tick_params("y", rotation=0)
        ax.set(xlabel=f"Tested on, by {heading(metric)}", ylabel="Trained on")
        ax.grid(False)
    return figure
