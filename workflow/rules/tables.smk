rule metric_tables:
    """The metrics of the whole study."""
    input:
        inputs(tables.METRICS),
    output:
        **table_files("metrics"),
        runs="results/tables/runs.csv",
    log:
        "logs/metric_tables.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(tables.METRICS),
        caption="Each metric on the test items, as the mean and sd over seeds.",
    shell:
        CALLS.shell


rule temperature_tables:
    """The metrics by temperature."""
    input:
        inputs(tables.TEMPERATURE),
    output:
        **table_files("temperature"),
        fitted="results/tables/fitted_temperature.csv",
    log:
        "logs/temperature_tables.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(tables.TEMPERATURE),
        caption="The metrics that temperature scaling moves, at each temperature.",
    shell:
        CALLS.shell


rule significance_tables:
    """The tests of the whole study."""
    input:
        inputs(tables.SIGNIFICANCE),
    output:
        **table_files("significance"),
        fitted="results/tables/fitted_significance.csv",
    log:
        "logs/significance_tables.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(tables.SIGNIFICANCE),
        caption="Paired bootstrap tests between the systems, at T = 1.",
    shell:
        CALLS.shell


rule published_tables:
    """Our metrics beside a paper's."""
    input:
        inputs(tables.PUBLISHED),
    output:
        **table_files("published"),
    log:
        "logs/published_tables.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(tables.PUBLISHED),
        caption="Our metrics beside those of Zhang and Çöltekin.",
    shell:
        CALLS.shell


rule dataset_table:
    """A row of facts for each dataset."""
    input:
        inputs(tables.DATASETS),
    output:
        csv=reported("results/tables/datasets.csv", "Tables"),
    log:
        "logs/dataset_table.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(tables.DATASETS),
        caption="Each dataset's sizes and agreement, and what was dropped.",
    shell:
        CALLS.shell


for analysis in ANALYSES:
    job = tables.analysis_job(analysis)

    rule:
        """One analysis, for the whole study."""
        name:
            f"{analysis}_tables"
        input:
            inputs(job),
        output:
            **table_files(analysis)
            | {
                "csv": [
                    reported(f"results/tables/{table}.csv", "Analyses")
                    for table in ANALYSES[analysis].tables
                ]
            },
        log:
            f"logs/{analysis}_tables.log",
        conda:
            SESSION.environment
        params:
            **CALLS.params(job),
            caption=ANALYSES[analysis].question,
        shell:
            CALLS.shell
