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


rule report:
    """The report, and the overview that a run prints."""
    input:
        PLAN.expand(paths.ITEMS, paths.SUMMARY, paths.EMBEDDING, paths.MODEL_WRITTEN),
        [INPUTS.partial_tables(analysis) for analysis in PLAN.wanted_analyses],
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
