"""The same model on smaller rating budgets, spent on fewer ratings an item or on fewer items."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from dissensus.render.display_names import main_metric_of
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, interval, metric_value
from dissensus.render.theme import BAND, legend, panels
from dissensus.render.wording import score_words
from dissensus.stats.bootstrap import bootstrap, enough_draws
from dissensus.stats.claims import TOO_LITTLE, Verdict
from dissensus.stats.metrics import METRICS
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.comparisons import adjusted
from dissensus.study.report.phrases import verdict_on_test
from dissensus.study.report.styles import FIRST, SECOND
from dissensus.study.tables import frame
from dissensus.training.budgets import on_budget

PURCHASES = {"ratings": "all items, fewer ratings each", "items": "fewer items, fully rated"}
_WHOLE = ("all", 0)


def tables(given: AnalysisInputs) -> Tables:
    """Each budget's metrics at fitted temperatures, and the test of its two purchases."""
    scored, costs = defaultdict(list), defaultdict(list)
    for r in given.budget_runs:
        sides = np.full(len(r.items), "train", object)
        sides[r.rows] = r.sides
        bought = on_budget(r.items, sides, r.budget, r.run.seed) if r.budget else r.items
        own = replace(r, items=bought)  # its temperature may use only the ratings that it paid for
        scored[r.budget or _WHOLE].append(own.calibrated())
        costs[r.budget or _WHOLE].append(
            (len(own.training_rows), bought.counts[sides != "test"].sum())
        )
    whole = [r for r in given.budget_runs if not r.budget]
    draws = enough_draws(given.draws, len(scored) // 2)
    measures = list(dict.fromkeys([scored[_WHOLE][0].main_metric, "kl"]))
    estimates = bootstrap(scored, [r.test_groups for r in whole], measures, draws)
    system, rows = whole[0].run.system, []
    for ((purchase, size), metric), e in estimates.items():
        items, cost = map(round, np.mean(costs[purchase, size], axis=0))
        rows.append((*system, purchase, size or None, items, cost, metric, e.value, *e.interval))
    columns = ["purchase", "per_item", "items", "ratings", "metric", "mean", "low", "high"]
    curves = frame(given.dataset, rows, columns).astype({"per_item": "Int64"})

    differences = []
    for (purchase, size), metric in estimates:
        if purchase == "ratings":
            delta = estimates[(purchase, size), metric] - estimates[("items", size), metric]
            differences.append((*system, size, metric, delta.value, *delta.interval, delta.p))
    tests = frame(given.dataset, differences, ["per_item", "metric", "delta", "low", "high", "p"])
    return {"budget": curves, "budget_significance": adjusted(tests, whole)}


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The tables, laid out for reading."""
    curves, rows = tables["budget"], []
    for test in tables["budget_significance"].sort_values("metric", kind="stable").itertuples():
        pair = curves[curves["per_item"].isin([test.per_item]) & (curves["metric"] == test.metric)]
        judged = [interval(test), f"{test.p_holm:.3f}"] if pd.notna(test.p) else [ABSENT] * 2
        means = [metric_value(value, test.metric) for value in pair["mean"]]
        cost = f"{pair['ratings'].iloc[0]:,}"
        rows.append([heading(test.metric), str(test.per_item), cost, *means, *judged])
    header = ["Metric", "Ratings an item", "Cost", *PURCHASES.values(), "Difference", "Holm p"]
    system = curves["condition"].iloc[0]
    caption = f"{title}: {system} at equal cost, in ratings, and at fitted temperatures"
    return [TextTable(caption, header, rows)]


def sentences(tables: Tables) -> list[str]:
    """The answer in words."""
    metric = main_metric_of(tables["budget"])
    both = (tables["budget"], tables["budget_significance"])
    curves, tests = (table[table["metric"] == metric] for table in both)
    if not len(tests):
        return ["Most items have one rating, so there is no smaller budget to try."]
    whole = next(curves[curves["purchase"] == _WHOLE[0]].itertuples())
    thin = curves[curves["purchase"] == "ratings"]
    # The budget nearest to half of the real one says most about the next purchase.
    size = thin.loc[(thin["ratings"] - whole.ratings / 2).abs().idxmin(), "per_item"]
    few_ratings, few_items = curves[curves["per_item"].isin([size])].itertuples()
    test = next(tests[tests["per_item"] == size].itertuples())
    if (outcome := verdict_on_test(test)) == Verdict.TOO_FEW:
        verdict = f"Whether items or ratings help more: {TOO_LITTLE}."
    elif outcome == Verdict.UNCLEAR:
        verdict = f"There is no clear difference (Holm-adjusted p = {test.p_holm:.3f})."
    else:
        better = "More items helped more than more ratings an item"
        better = (
            better
            if METRICS[metric].sign * test.delta < 0
            else "More ratings an item helped more than more items"
        )
        verdict = f"{better} (Holm-adjusted p = {test.p_holm:.3f})."
    return [
        f"{verdict} For {few_ratings.ratings / whole.ratings:.0%} of the ratings, all the items "
        f"with {size} each give a {score_words(metric)} of {few_ratings.mean:.3f}, and "
        f"{few_items.items / whole.items:.0%} of the items, fully rated, give "
        f"{few_items.mean:.3f}. The whole budget gives {whole.mean:.3f}."
    ]


def draw_budget(tables: Tables) -> Figure:
    """Each way to spend a budget, against its cost."""
    curves = tables["budget"]
    measures = curves["metric"].unique()
    figure, axes = panels([curves["condition"].iloc[0]] * len(measures), 2.4)
    styles = dict(
        zip((name.capitalize() for name in PURCHASES.values()), (FIRST, SECOND), strict=True)
    )
    for ax, metric in zip(axes, measures, strict=True):
        for purchase, style in zip(PURCHASES, styles.values(), strict=True):
            line = curves[(curves["metric"] == metric) & curves["purchase"].isin([purchase, "all"])]
            sns.lineplot(line, x="ratings", y="mean", ax=ax, **style)
            ax.fill_between(
                line["ratings"], line["low"], line["high"], color=style["color"], **BAND
            )
        ax.set(xlabel="Training and validation ratings", ylabel=heading(metric))
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    legend(figure, styles, "95% interval")
    return figure
