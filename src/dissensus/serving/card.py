"""The model card."""

from importlib.resources import files

import jinja2

from dissensus.config.dataset import INPUT_KINDS
from dissensus.core import escape
from dissensus.core.labels import LABELS
from dissensus.metrics.measures import METRICS
from dissensus.serving.record import ModelRecord
from dissensus.serving.verdict import statements


def model_card(model: ModelRecord) -> str:
    """The model card, in Markdown. Users' text goes through the filter `md`."""
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "md": escape.markdown,
        "number": lambda value: "undefined" if value is None else f"{value:.3f}",
        "thousands": "{:,}".format,
    }
    template = environment.from_string((files(__package__) / "model_card.md").read_text("utf-8"))
    return template.render(
        model=model,
        told=model.worth and statements(model, model.worth),
        kind=INPUT_KINDS[model.kind],
        LABELS=LABELS,
        METRICS=METRICS,
    )
