rule split:
    input:
        ratings=rules.read.output.ratings,
        inputs=rules.read.output.inputs,
    output:
        items_table="results/items/{dataset}.parquet",
    log:
        "logs/split/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=PLAN.split_settings,
    shell:
        "{STAGE} data.split {params.settings:q} --ratings {input.ratings} --inputs {input.inputs}"
        " --out {output}" + LOGGED


rule summary:
    input:
        ratings=rules.read.output.ratings,
        table=rules.split.output.items_table,
    output:
        "results/summaries/{dataset}.json",
    log:
        "logs/summary/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, credit=PLAN.dataset(w).credit),
    shell:
        "{STAGE} data.summary {params.settings:q} --ratings {input.ratings} --items {input.table}"
        " --out {output}" + LOGGED


rule fit_label:
    input:
        ratings=rules.read.output.ratings,
        table=rules.split.output.items_table,
    output:
        posterior=POSTERIOR,
        annotators=POSTERIOR.replace(".parquet", ".annotators.csv"),
    log:
        "logs/fit_label/{dataset}/{label}/split{seed}.log",
    wildcard_constraints:
        label="mace|dawid_skene",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: settings(label=w.label, seed=int(w.seed), redraw=PLAN.redraw(w)),
    shell:
        "{STAGE} data.fit_label {params.settings:q} --ratings {input.ratings} --items {input.table}"
        " --posterior {output.posterior} --annotators {output.annotators}" + LOGGED
