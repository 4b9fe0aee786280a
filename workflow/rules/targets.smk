ALL_TABLES = [
    rules.dataset_table.output,
    rules.main_table.output,
    [getattr(rules, f"{name}_tables").output for name in PLAN.wanted_analyses],
]
# Each file is a job, so the other figures are drawn in the first format only.
MAIN_FIGURES = ("comparison", "temperature", "disagreement")
ALL_FIGURES = [
    figure_files(name, STUDY.figure_formats[: None if name in MAIN_FIGURES else 1])
    for name, figure in FIGURES.items()
    if figure.analysis in (None, *PLAN.wanted_analyses)
]
if "transfer" in PLAN.wanted_analyses:
    ALL_FIGURES += [paths.TRANSFER_FIGURE.format(kind=kind) for kind in STUDY.figure_formats]
ALL_PAPER_OUTPUTS = [getattr(rules, name).output for name in PAPERS[PAPER]]
ALL_PREDICTIONS = [paths.PREDICTED.format(batch=batch) for batch in STUDY.batches]


rule data:
    """Every dataset's items and summary."""
    input:
        PLAN.expand(paths.ITEMS, paths.SUMMARY),
    localrule: True


rule audit:
    """Every dataset's audit. It trains nothing, unless `with_model` is set."""
    input:
        PLAN.expand(paths.AUDIT_WRITTEN),
    localrule: True


rule embeddings:
    """Every dataset's vectors, from each of its encoders."""
    input:
        PLAN.expand(paths.FEATURES),
    localrule: True


rule runs:
    """Every training, and nothing that follows."""
    input:
        *INPUTS.all_predictions(),
    localrule: True


rule predictions:
    """The predictions for every file that `predict` names."""
    input:
        ALL_PREDICTIONS,
    localrule: True


rule tables:
    """Every table under results/tables."""
    input:
        ALL_TABLES,
    localrule: True


rule figures:
    """Every figure under results/figures."""
    input:
        ALL_FIGURES,
    localrule: True


rule paper:
    """Every table and figure of the paper that `published` names."""
    input:
        ALL_PAPER_OUTPUTS,
    localrule: True


for figure in FIGURES:

    rule:
        """One figure, of every dataset and encoder. An analysis of its name makes its tables too."""
        name:
            figure
        input:
            figure_files(figure),
            getattr(rules, f"{figure}_tables").output if figure in ("budget", "calibrators") else [],
        localrule: True


for written in PLAN.expand(paths.MODEL_WRITTEN, paths.AUDIT_WRITTEN):

    rule:
        """One dataset's exported model or its audit, asked for by the path of its folder."""
        name:
            written.rpartition("/")[0]
        input:
            written,
        localrule: True
