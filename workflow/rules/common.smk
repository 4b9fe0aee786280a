from dissensus.study.analyses import ALWAYS_MADE, ANALYSES, MAIN_TABLES
from dissensus.core.labels import LABELS
from dissensus.core.own_parts import OWN_PART
from dissensus.study.report.figures import FIGURES
from dissensus.study.papers import PAPERS
from dissensus.study import paths
from dissensus.workflow import jobs, resources
from dissensus.workflow.resources import requests
from dissensus.workflow.session import one_of
from dissensus.workflow.tracking import tracked_since

PLAN, STUDY, INPUTS, CALLS = SESSION.plan, SESSION.plan.study, SESSION.inputs, SESSION.calls
TRACKED_SINCE = local(str(tracked_since()))
PAPER = STUDY.published or "zhang_coltekin"
NAME = r"[A-Za-z0-9][\w.-]*"


wildcard_constraints:
    dataset=NAME,
    encoder=rf"{NAME}(?:\+{NAME})*",
    target=NAME,
    batch=rf"{NAME}(?:/{NAME})?",
    shard=r"\d+",
    model=rf"{NAME}(?:@[\w.=,+-]+)?",
    label=rf"(?:{OWN_PART}|\w+)",
    loss=rf"(?:{OWN_PART}|\w+)",
    seed=r"\d+",


def run_files(folder, *keys):
    return {key: f"{folder}/{paths.RUN_FILES[key]}" for key in keys or paths.RUN_FILES}


def reported(path, category):
    """An output that `snakemake --report` shows, with the rule's `caption`."""
    return report(path, caption="../report/caption.rst", category=category)


def figure_files(name, kinds=STUDY.figure_formats):
    patterns = [f"results/figures/{{dataset}}/{{encoder}}/{name}.{kind}" for kind in kinds]
    return PLAN.expand(*patterns, analysis=FIGURES[name].analysis)


def paper_files(name):
    stem = f"results/papers/{PAPER}/{name}"
    kinds = ("csv", "md") if name.startswith("table") else STUDY.figure_formats
    return {"out": [reported(f"{stem}.{kind}", "Paper") for kind in kinds], "tex": f"{stem}.tex"}
