rule figure:
    """One figure, in one format."""
    input:
        tables=INPUTS.figure_tables,
        items_table=INPUTS.figure_items,
    output:
        out=reported("results/figures/{dataset}/{encoder}/{figure}.{kind}", "Figures"),
    log:
        "logs/figure/{dataset}/{encoder}/{figure}.{kind}.log",
    wildcard_constraints:
        figure="|".join(FIGURES),
        kind="pdf|png|svg",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.FIGURE),
        caption=lambda w: FIGURES[w.figure].caption,
    shell:
        CALLS.shell


rule transfer_figure:
    """Each dataset's best system on the others' test items, in one format."""
    input:
        tables=PLAN.expand(paths.partial_table("transfer"), analysis="transfer"),
    output:
        out=reported(paths.TRANSFER_FIGURE, "Figures"),
    log:
        "logs/transfer_figure.{kind}.log",
    wildcard_constraints:
        kind="pdf|png|svg",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.TRANSFER_FIGURE),
        caption="Sources by targets: as each model is, and after calibrating on the target.",
    shell:
        CALLS.shell


rule report:
    """The report, and the overview that a run prints."""
    input:
        PLAN.expand(paths.ITEMS, paths.SUMMARY, paths.EMBEDDING, paths.MODEL_WRITTEN),
        [INPUTS.partial_tables(analysis) for analysis in [*PLAN.wanted_analyses, *ALWAYS_MADE]],
    output:
        page=reported(paths.REPORT, "Report"),
        overview=paths.OVERVIEW,
    log:
        "logs/report.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.REPORT),
        caption="The findings, the recommended model and every analysis, on one page.",
    shell:
        CALLS.shell
