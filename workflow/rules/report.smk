FIGURE_SOURCES = {
    "temperature": rules.temperature.output,
    "reliability": [rules.measure.output.reliability],
    "comparison": rules.significance.output,
    "disagreement": rules.split.output,
}
ALL_FIGURES = [
    f"results/figures/{{dataset}}/{{encoder}}/{figure}.{kind}"
    for figure in FIGURE_SOURCES
    for kind in ("pdf", "png", "svg")
]


def three_formats(table):
    return {kind: f"results/tables/{table}.{kind}" for kind in ("csv", "md", "tex")}


FORMATS = " --csv {output.csv} --md {output.md} --tex {output.tex}"


rule metric_tables:
    input:
        parts=PLAN.each(rules.measure.output.runs),
        means=PLAN.each(rules.measure.output.metrics),
    output:
        **three_formats("metrics"),
        runs="results/tables/runs.csv",
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.metric_tables {params.settings:q} --parts {input.parts}"
        " --means {input.means} --runs {output.runs}" + FORMATS


rule temperature_tables:
    input:
        parts=PLAN.each(*rules.temperature.output),
        fits=PLAN.each(rules.measure.output.fitted),
    output:
        **three_formats("temperature"),
        fitted="results/tables/fitted_temperature.csv",
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.temperature_tables {params.settings:q} --parts {input.parts}"
        " --fits {input.fits} --fitted {output.fitted}" + FORMATS


rule significance_tables:
    input:
        PLAN.each(rules.significance.output.tests),
    output:
        **three_formats("significance"),
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.significance_tables {params.settings:q} --parts {input}" + FORMATS


rule published_tables:
    input:
        rules.metric_tables.output.csv,
    output:
        **three_formats("published"),
    params:
        version=1,
        settings=lambda w: settings(
            paper=STUDY.published or "zhang_coltekin",
            aliases={d.name: d.published_as for d in STUDY.datasets if d.published_as},
        ),
    shell:
        "{STAGE} present.published_tables {params.settings:q} --metrics {input}" + FORMATS


rule dataset_table:
    input:
        PLAN.each(*rules.summary.output),
    output:
        "results/tables/datasets.csv",
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.dataset_table {params.settings:q} --summaries {input} --csv {output}"


rule figure:
    input:
        lambda w: FIGURE_SOURCES[w.figure],
    output:
        "results/figures/{dataset}/{encoder}/{figure}.{kind}",
    wildcard_constraints:
        figure="|".join(FIGURE_SOURCES),
        kind="pdf|png|svg",
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.figure {params.settings:q} --sources {input} --out {output}"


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
        published=[rules.published_tables.output.csv] if STUDY.published else [],
    output:
        page="results/report.html",
        gist="results/summary.txt",
    params:
        version=1,
        settings=lambda w: settings(encoders={d: list(e) for d, e in PLAN.encoders.items()}),
    shell:
        "{STAGE} present.report {params.settings:q} --published {input.published}"
        " --page {output.page} --gist {output.gist}"
