"""The one table for a paper's main text: systems by datasets and metrics, with stars."""

import pandas as pd

from dissensus.core.runs import System
from dissensus.render.display_names import (
    block_title,
    display,
    main_metric_of,
    named,
    shared_metric_of,
)
from dissensus.render.look import current_look
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, metric_value
from dissensus.render.wording import score_words
from dissensus.stats.bootstrap import stars
from dissensus.stats.claims import TOO_LITTLE, is_significant
from dissensus.stats.metrics import metric_named
from dissensus.study.report.table_layouts import with_sd
from dissensus.study.tables import SYSTEM_COLUMNS, with_baseline

_BLOCK = ["dataset", "encoder"]
_TWO_COLUMNS = 5.5  # inches, from which `figure_width` means the width of a page


def main_rows(tables: Tables) -> pd.DataFrame:
    """Each system's figures, with their Holm-adjusted p against the `reference` system.

    By default the metric is each dataset's main one, and the reference is the system that most
    tests of it have as their baseline.
    """
    look, parts = current_look.get(), []
    tests = named(tables["tests"][tables["tests"]["calibrator"] == look.calibrator])
    for (dataset, encoder), block in named(_figures(tables)).groupby(_BLOCK, sort=False):
        usual = [main_metric_of(block), shared_metric_of(block)]
        shown = [name for name in look.table_metrics if name in set(block["metric"])]
        shown = list(dict.fromkeys([*usual[: bool(look.metric)], *shown] if shown else usual))
        own = tests[(tests["dataset"] == dataset) & (tests["encoder"] == encoder)]
        of_first = own[own["metric"] == shown[0]]
        reference = _reference(block, of_first if len(of_first) else own, look.baseline)
        against = with_baseline(reference, own)[["condition", "metric", "p_holm"]]
        rows = pd.concat([block[block["metric"] == metric] for metric in shown])
        rows = rows.merge(against.drop_duplicates(["condition", "metric"]), how="left")
        parts.append(rows.assign(reference=reference))
    return pd.concat(parts, ignore_index=True)


def _figures(tables: Tables) -> pd.DataFrame:
    """The means and sds under the table's calibrator, beside the prior's and a sweep's setting."""
    figures = tables["metrics"].assign(calibrator="none")
    if current_look.get().calibrator == "best":
        best = tables["calibrated_intervals"][[*SYSTEM_COLUMNS, "calibrator"]].drop_duplicates()
        both = pd.concat([figures, tables["calibrators"]])
        figures = best.merge(both.drop_duplicates([*SYSTEM_COLUMNS, "calibrator", "metric"]))
    chosen = tables["validation"].query("chosen").groupby(SYSTEM_COLUMNS)["setting"]
    settings = chosen.agg(lambda own: " or ".join(own.unique())).reset_index()
    priors = tables["headroom"].groupby([*_BLOCK, "metric"])["prior"].mean().reset_index()
    return figures.merge(settings, how="left").merge(priors, how="left").fillna({"setting": ""})


def _reference(block: pd.DataFrame, tests: pd.DataFrame, baseline: str | None) -> str:
    for row in block.itertuples():
        if baseline and System("", row.model, row.label, row.loss).is_named_by(baseline):
            return str(row.condition)
    return str(tests["baseline"].value_counts(sort=False).idxmax()) if len(tests) else ""


def main_text_table(tables: Tables) -> TextTable:
    """A row for each system and for the prior, and a column for each dataset and metric."""
    rows, order = main_rows(tables), named(tables["metrics"])["condition"].unique()
    look, conditions = (
        current_look.get(),
        [name for name in order if name in set(rows["condition"])],
    )
    cells = [[_with_setting(rows[rows["condition"] == name])] for name in conditions]
    prior, header, bold = ["Class prior"], ["Condition"], set()
    encoders = rows["encoder"].unique()
    for (dataset, encoder, metric), column in rows.groupby([*_BLOCK, "metric"], sort=False):
        title = display(dataset) if len(encoders) == 1 else block_title(dataset, encoder)
        header.append(f"{title}: {heading(metric)}")
        sign, entries = metric_named(metric).sign, {r.condition: r for r in column.itertuples()}
        best = metric_value(sign * (sign * column["mean"]).min(), metric)
        for place, row in enumerate(map(entries.get, conditions)):
            cells[place].append(ABSENT if row is None else with_sd(row) + "*" * stars(row.p_holm))
            if row and metric_named(metric).ranks and metric_value(row.mean, metric) == best:
                bold.add((place, len(header) - 1))
        value = column["prior"].iloc[0]
        prior.append(ABSENT if pd.isna(value) else metric_value(value, metric))
    when = "before calibration" if look.calibrator == "none" else "each under its best calibrator"
    of_encoder = f" with {display(encoders[0])}" if len(encoders) == 1 else ""
    caption = (
        f"Test items{of_encoder}: mean ± sd over seeds, {when}. The best of each column is bold."
    )
    if rows["setting"].str.len().any():
        caption += " In brackets is the setting that validation items chose."
    if rows["p_holm"].notna().any():
        references = " or ".join(filter(None, rows["reference"].unique()))
        caption += (
            f" One, two and three stars mean a difference from {references}, at a Holm-adjusted p "
            "of at most 0.1, 0.05 and 0.01."
        )
    return TextTable(
        *(caption, header, [*cells, prior], bold),
        sections=(len(cells),),
        two_level=True,
        is_wide=None if look.width >= _TWO_COLUMNS else False,
    )


def _with_setting(rows: pd.DataFrame) -> str:
    """A system's name, with the setting that was chosen on each dataset if it is a sweep."""
    settings = rows.drop_duplicates(_BLOCK)["setting"]
    chosen = "; ".join(settings if settings.nunique() > 1 else settings[:1])
    return str(rows["condition"].iloc[0]) + (f" ({chosen})" if settings.str.len().any() else "")


def main_findings(rows: pd.DataFrame) -> list[str]:
    """For each dataset: which systems differ from the reference, by the table's first metric."""
    lines = []
    for (dataset, encoder), block in rows.groupby(_BLOCK, sort=False):
        metric, reference = block["metric"].iloc[0], block["reference"].iloc[0]
        own = block[block["metric"] == metric].set_index("condition")
        if reference not in own.index or len(own) == 1:
            continue
        level = own["mean"][reference]
        gaps = metric_named(metric).sign * (own["mean"] - level)[own["p_holm"].map(is_significant)]
        scores = {
            name: f"{name}, with {metric_value(own['mean'][name], metric)}" for name in gaps.index
        }
        told = [
            f"Clearly {word}: {'; '.join(map(scores.__getitem__, part.index))}."
            for word, part in (("better", gaps[gaps < 0]), ("worse", gaps[gaps > 0]))
            if len(part)
        ]
        if own["p_holm"].isna().all():
            told.append(f"Whether the others differ from it: {TOO_LITTLE}.")
        elif len(gaps) + 1 < len(own):
            told.append("No other system differs clearly from it.")
        lines.append(
            f"On {block_title(dataset, encoder)}, the {score_words(metric)} of {reference} is "
            f"{metric_value(level, metric)}. {' '.join(told)}"
        )
    return lines
