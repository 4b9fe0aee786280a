rule dataset_table:
    """A row of facts for each dataset."""
    input:
        summaries=PLAN.expand(paths.SUMMARY),
    output:
        csv=reported("results/tables/datasets.csv", "Tables"),
    log:
        "logs/dataset_table.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.DATASET_TABLE),
        caption="Each dataset's sizes and agreement, and what was dropped.",
    shell:
        CALLS.shell


rule main_table:
    """One table across the datasets, for a paper's main text."""
    input:
        tables=PLAN.expand(*map(paths.partial_table, MAIN_TABLES)),
    output:
        csv=reported("results/tables/main.csv", "Tables"),
        md="results/tables/main.md",
        tex="results/tables/main.tex",
    log:
        "logs/main_table.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.MAIN_TABLE),
        caption="Every system on every dataset, with stars against the baseline.",
    shell:
        CALLS.shell


for analysis in ANALYSES:

    rule:
        """One analysis, for the whole study."""
        name:
            f"{analysis}_tables"
        input:
            tables=INPUTS.partial_tables(analysis),
        output:
            csv=[
                reported(f"results/tables/{table}.csv", "Tables")
                for table in ANALYSES[analysis].tables
            ],
            md=f"results/tables/{analysis}.md",
            tex=f"results/tables/{analysis}.tex",
        log:
            f"logs/{analysis}_tables.log",
        conda:
            SESSION.environment
        params:
            **CALLS.params(jobs.joined_tables(analysis)),
            caption=ANALYSES[analysis].question,
        shell:
            CALLS.shell
