def three_formats(table):
    return {kind: f"results/tables/{table}.{kind}" for kind in ("csv", "md", "tex")}


def table_files(analysis):
    csv = [f"results/tables/{table}.csv" for table in ANALYSES[analysis].tables]
    return csv + [f"results/tables/{analysis}.{kind}" for kind in ("md", "tex")]


def analysed(analysis):
    """Asked for by name, an analysis that no dataset has by default is made for them all."""
    return PLAN.each(*parts(analysis), analysis=analysis) or PLAN.each(*parts(analysis))


ANALYSIS_TABLES = [table_files(name) for name in ANALYSES if PLAN.each("", analysis=name)]


rule metric_tables:
    input:
        parts=PLAN.each(rules.measure.output.runs),
        means=PLAN.each(rules.measure.output.metrics),
        headroom=PLAN.each(*parts("headroom")),
    output:
        **three_formats("metrics"),
        runs="results/tables/runs.csv",
    log:
        "logs/metric_tables.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.metric_tables {params.settings:q} --parts {input.parts}"
        " --means {input.means} --headroom {input.headroom} --runs {output.runs}"
        " --csv {output.csv} --md {output.md} --tex {output.tex}" + LOGGED


rule temperature_tables:
    input:
        parts=PLAN.each(*rules.temperature.output),
        fits=PLAN.each(rules.measure.output.fitted),
    output:
        **three_formats("temperature"),
        fitted="results/tables/fitted_temperature.csv",
    log:
        "logs/temperature_tables.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.temperature_tables {params.settings:q} --parts {input.parts}"
        " --fits {input.fits} --fitted {output.fitted}"
        " --csv {output.csv} --md {output.md} --tex {output.tex}" + LOGGED


rule significance_tables:
    input:
        PLAN.each(rules.significance.output.tests),
    output:
        **three_formats("significance"),
    log:
        "logs/significance_tables.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.significance_tables {params.settings:q} --parts {input}"
        " --csv {output.csv} --md {output.md} --tex {output.tex}" + LOGGED


rule published_tables:
    input:
        PLAN.each(rules.measure.output.metrics),
    output:
        **three_formats("published"),
    log:
        "logs/published_tables.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: settings(**PLAN.published()),
    shell:
        "{STAGE} present.published_tables {params.settings:q} --parts {input}"
        " --csv {output.csv} --md {output.md} --tex {output.tex}" + LOGGED


rule dataset_table:
    input:
        PLAN.each(*rules.summary.output),
    output:
        "results/tables/datasets.csv",
    log:
        "logs/dataset_table.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} present.dataset_table {params.settings:q} --summaries {input} --csv {output}"
        + LOGGED


for analysis in ANALYSES:

    rule:
        name:
            f"{analysis}_tables"
        input:
            analysed(analysis),
        output:
            table_files(analysis),
        log:
            f"logs/{analysis}_tables.log",
        conda:
            ENVIRONMENT
        params:
            version=1,
            settings=lambda w, analysis=analysis: settings(analysis=analysis),
        shell:
            "{STAGE} present.analysis_tables {params.settings:q} --parts {input} --out {output}"
            + LOGGED
