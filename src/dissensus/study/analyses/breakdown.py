"""Where the best model fails: by agreement, by item columns, for groups of annotators, by item."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dissensus.core.errors import counted, quoted
from dissensus.render.look import current_look
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, metric_value
from dissensus.render.theme import legend, row_panels, shortened
from dissensus.render.wording import score_words
from dissensus.stats.bootstrap import resampled
from dissensus.stats.claims import LEAST_ITEMS, LEAST_PEOPLE, Verdict, enough, verdict
from dissensus.stats.metrics import Weighted, floors, mean, mean_level, metric_named
from dissensus.stats.scored import Scored
from dissensus.study.analyses import slices
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.report.styles import styles_of
from dissensus.study.tables import frame
from dissensus.training.predictions import Predictions

TOO_SMALL = "too small to judge"
GROUPS_SHOWN, MISSES, MISSES_SHOWN = 12, 100, 10
TITLES = {
    "rating_brier": "Brier per rating ↓",
    "rating_rps": "RPS per rating ↓",
    "lean": "Annotators' mean − model's",
}
_METRICS = ("brier", "rps", "kl", "accuracy", "brier_binary", "f1")


def tables(given: AnalysisInputs) -> Tables:
    """The metrics of each group, and the worst misses."""
    all_slices = list(slices.by_agreement(given.items))
    all_slices += slices.by_columns(given.columns) if given.columns else []
    seeds = [(r, r.calibrated()) for r in given.best]
    system = given.best[0].run.system
    rows = [
        (*system, *row, part.people)
        for part in all_slices
        for row in _judge(part, seeds, given.draws)
    ]
    columns = ["kind", "by", "group", "items", "metric", "mean", "low", "high", "floor", "note"]
    table = frame(given.dataset, rows, [*columns, "people"]).astype({"people": "Int64"})
    return {"breakdown": given.supported(table), "misses": _misses(given, seeds)}


def _judge(
    part: slices.Slice, seeds: list[tuple[Predictions, Scored]], draws: int
) -> Iterator[tuple[Any, ...]]:
    own, groups = [], []
    for r, scored in seeds:
        _, here, there = np.intersect1d(r.test_rows, part.rows, True, return_indices=True)
        if len(here):
            narrowed = replace(scored.take(here), counts=part.counts[there])
            own.append(replace(narrowed, gold=None) if part.kind == "annotators" else narrowed)
            groups.append(r.test_groups[here])
    head = (part.kind, part.by, part.group, round(sum(map(len, own)) / len(seeds)))
    unrelated = round(sum(len(np.unique(group)) for group in groups) / len(seeds))
    if not enough(items=unrelated):
        yield (
            *head,
            seeds[0][1].main or main_metric(part.kind, has_many_levels=seeds[0][1].has_many_levels),
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            TOO_SMALL,
        )
        return
    per_seed = [_statistics(scored) for scored in own]
    estimates = resampled(
        {name: [f[name] for f in per_seed] for name in per_seed[0]}, groups, draws
    )
    floor = pd.DataFrame([floors(scored.over_outputs()) for scored in own]).mean()
    for name, estimate in estimates.items():
        yield *head, name, estimate.value, *estimate.interval, floor.get(name, np.nan), ""


def main_metric(kind: str, *, has_many_levels: bool) -> str:
    """A group with fewer ratings an item has a noisier distribution, but not noisier ratings."""
    return ("" if kind == "agreement" else "rating_") + ("rps" if has_many_levels else "brier")


def _statistics(scored: Scored) -> dict[str, Weighted]:
    s = scored.over_outputs()
    statistics = {
        name: metric_named(name).of(s) for name in _METRICS if metric_named(name).applies(s)
    }
    if scored.main:
        statistics[scored.main] = metric_named(scored.main).of(scored)
    statistics["rating_brier"] = mean(((s.p - s.q) ** 2 + s.p * (1 - s.p)).sum(1))
    if s.has_many_levels:
        p, q = s.p.cumsum(1), s.q.cumsum(1)
        statistics["rating_rps"] = mean(((p - q) ** 2 + p * (1 - p)).sum(1))
    return statistics | ({"lean": mean(mean_level(s.p) - mean_level(s.q))} if s.ordered else {})


def _misses(given: AnalysisInputs, seeds: list[tuple[Predictions, Scored]]) -> pd.DataFrame:
    """By the seeds' mean prediction: in levels moved (EMD) on a scale, else by total variation."""
    items, binary = given.items, seeds[0][1].binary
    total, times = np.zeros((len(items), seeds[0][1].q.shape[1])), np.zeros(len(items))
    for r, scored in seeds:
        total[r.test_rows] += scored.q
        times[r.test_rows] += 1
    rows = np.flatnonzero((times > 0) & items.rated)
    with np.errstate(divide="ignore"):
        log_q = np.log(total[rows] / times[rows, None])
    s = Scored(
        items.counts[rows], log_q, seeds[0][1].cut, items.scale.ordered, binary
    ).over_outputs()
    gaps = np.abs((s.p - s.q).cumsum(1) if s.ordered else (s.p - s.q) / 2).sum(1)
    levels = ("negative", "positive") if binary else items.scale.levels

    def spread(shares: np.ndarray) -> str:
        return "; ".join(f"{k}: {v:.0%}" for k, v in zip(levels, shares, strict=True) if v >= 0.045)

    misses = [
        (
            *seeds[0][0].run.system,
            items.ids[rows[k]],
            items.text(rows[k]),
            s.counts[k].sum(),
            spread(s.p[k]),
            spread(s.q[k]),
            gaps[k],
        )
        for k in np.argsort(-gaps, kind="stable")[:MISSES]
    ]
    columns = ["item_id", "text", "ratings", "rated", "predicted", "distance"]
    return frame(given.dataset, misses, columns)


def shown(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each column's name, its main metric's rows, and those of its largest groups."""
    has_many_levels = bool(table["metric"].str.endswith("rps").any())
    for (kind, by), part in table.groupby(["kind", "by"], sort=False):
        usual, asked = (
            main_metric(str(kind), has_many_levels=has_many_levels),
            current_look.get().metric,
        )
        main = part[part["metric"] == (asked if asked in set(part["metric"]) else usual)]
        yield str(by), main, main.nlargest(GROUPS_SHOWN, "items").sort_index()


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The tables, laid out for reading."""
    table, laid_out = tables["breakdown"], []
    for by, main, largest in shown(table):
        part = table[(table["by"] == by) & (table["kind"] == main["kind"].iloc[0])]
        metrics, rows = list(dict.fromkeys(part["metric"])), []
        for row in largest.itertuples():
            means = part[part["group"] == row.group].set_index("metric")["mean"]
            cells = [ABSENT if row.note else metric_value(means[name], name) for name in metrics]
            rows.append([_marked(row, 60), row.note, f"{row.items:,}", *cells])
        header = [by, "", "Test items", *(TITLES.get(name) or heading(name) for name in metrics)]
        more = f", the largest {len(rows)} of {len(main):,}" if len(rows) < len(main) else ""
        caption = f"{title}: {main['condition'].iloc[0]} by {by}{more}"
        laid_out.append(TextTable(caption, header, rows, names=2))
    return [*laid_out, _miss_table(tables)]


def _marked(row: Any, width: int) -> str:
    """A group's name, with the number of its annotators if they are too few for a verdict."""
    is_small = pd.notna(row.people) and row.people < LEAST_PEOPLE and row.by != "annotator"
    return shortened(row.group, width) + (f", only {row.people:.0f} people" if is_small else "")


def _miss_table(tables: Tables) -> TextTable:
    rows = [
        [row.text[:2000] or row.item_id, row.rated, row.predicted]
        for row in tables["misses"].head(MISSES_SHOWN).itertuples()
    ]
    caption = "The worst misses: the test items on which the model and the annotators differ most"
    return TextTable(caption, ["Item", "Annotators", "Model"], rows, names=3, quotes_items=True)


def sentences(tables: Tables) -> list[str]:
    """The answer in words."""
    lines = []
    for by, main, _ in shown(tables["breakdown"]):
        kind = main["kind"].iloc[0]
        lead = {
            "agreement": "By the annotators' agreement",
            "items": f"By {quoted(by)}",
            "annotators": f"Against the annotators of each {quoted(by)}",
        }[kind]
        judged = list(main.dropna(subset="mean").sort_values("mean").itertuples())
        lines.append(f"{lead}, {_spread(judged)}.")
        if small := len(main) - len(judged):
            verb = "is" if small == 1 else "are"
            lines[-1] += (
                f" {counted(small, 'group')} of under {LEAST_ITEMS} unrelated items {verb} "
                f"{TOO_SMALL}."
            )
    return lines


def _spread(groups: list[Any]) -> str:
    """Compare the groups that have enough people; with under two such, give no verdict."""
    if len(groups) < 2:
        return "there are not two groups to compare"
    large = [g for g in groups if pd.isna(g.people) or enough(items=None, people=g.people)]
    best, *_, worst = large if len(large) > 1 else groups
    people = None if pd.isna(best.people) else min(best.people, worst.people)
    sizes = {"items": min(best.items, worst.items), "people": people, "seeds": best.seeds}
    outcome = verdict(worst.low - best.high, worst.high - best.low, **sizes)
    ends = " to ".join(
        f"{end.mean:.3f} for {quoted(end.group)}"
        + ("" if people is None else f" ({counted(int(end.people), 'annotator')})")
        for end in (best, worst)
    )
    _, per_rating, metric = best.metric.rpartition("rating_")
    score = score_words(metric) + " per rating" * bool(per_rating)
    among = " among the groups with enough people" * (1 < len(large) < len(groups))
    words = "their intervals do not overlap" if outcome == Verdict.ABOVE else outcome.value
    return f"the {score} runs{among} from {ends}: {words}"


def draw_breakdown(tables: Tables) -> Figure:
    """A panel for each column, with its largest groups."""
    table = tables["breakdown"]
    parts = [(by, largest) for by, _, largest in shown(table)]
    ((system, style),) = styles_of(table).items()
    names = [
        (
            f"By {shortened(by, 40)}",
            [f"{_marked(r, 28)} ({r.items:,})" for r in part.itertuples()],
        )
        for by, part in parts
    ]
    figure, axes = row_panels(names, 1)
    for (ax,), (_, part) in zip(axes, parts, strict=True):
        for y, row in enumerate(part.itertuples()):
            if row.note:
                place = ax.get_yaxis_transform()
                ax.text(
                    0.01, y, row.note, va="center", color="0.4", fontsize="small", transform=place
                )
            else:
                ax.plot([row.low, row.high], [y, y], color=style["color"], linewidth=1.4)
                ax.plot(row.mean, y, **style)
        metric = part["metric"].iloc[0]
        ax.set_xlabel(TITLES.get(metric) or heading(metric))
        ax.set_xlim(left=0)
    legend(figure, {f"{system}, with a 95% interval; test items in brackets": style})
    return figure
