PAPER_FIGURES = {
    "temperature": rules.temperature.output,
    "reliability": [rules.measure.output.reliability],
    "comparison": rules.significance.output,
    "disagreement": rules.split.output,
}
FIGURE_SOURCES = PAPER_FIGURES | {
    figure: parts(name) for name, analysis in ANALYSES.items() for figure in analysis.figures
}


def figure_files(*figures, kinds=("pdf", "png", "svg")):
    return [
        f"results/figures/{{dataset}}/{{encoder}}/{f}.{kind}" for f in figures for kind in kinds
    ]


# Each file is a job, so `all` draws an analysis's figures in one format only.
ALL_FIGURES = PLAN.each(*figure_files(*PAPER_FIGURES)) + [
    PLAN.each(*figure_files(*analysis.figures, kinds=["pdf"]), analysis=name)
    for name, analysis in ANALYSES.items()
]


rule figure:
    input:
        lambda w: FIGURE_SOURCES[w.figure],
    output:
        "results/figures/{dataset}/{encoder}/{figure}.{kind}",
    log:
        "logs/figure/{dataset}/{encoder}/{figure}.{kind}.log",
    wildcard_constraints:
        figure="|".join(FIGURE_SOURCES),
        kind="pdf|png|svg",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.figure {params.settings:q} --sources {input} --out {output}" + LOGGED


rule report:
    input:
        PLAN.each(
            *rules.split.output,
            *rules.summary.output,
            rules.embed.output.record,
            *rules.measure.output,
            *rules.temperature.output,
            *rules.significance.output,
            *rules.export.output,
        ),
        [PLAN.each(*parts(name), analysis=name) for name in ANALYSES],
    output:
        page="results/report.html",
        gist="results/summary.txt",
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=PLAN.report_settings,
    shell:
        "{STAGE} present.report {params.settings:q} --page {output.page} --gist {output.gist}"
        + LOGGED
