rule figure:
    """One figure, in one format."""
    input:
        inputs(reporting.FIGURE),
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
        **CALLS.params(reporting.FIGURE),
        caption=lambda w: FIGURES[w.figure].caption,
    shell:
        CALLS.shell


rule report:
    """The report, and the overview that a run prints."""
    input:
        inputs(reporting.REPORT),
    output:
        page=reported(paths.REPORT, "Report"),
        overview=paths.OVERVIEW,
    log:
        "logs/report.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(reporting.REPORT),
        caption="The findings, the recommended model and every analysis, on one page.",
    shell:
        CALLS.shell
