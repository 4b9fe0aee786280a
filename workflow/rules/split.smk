rule split:
    input:
        ratings=rules.read.output.ratings,
        inputs=rules.read.output.inputs,
    output:
        items_table="results/items/{dataset}.parquet",
    params:
        version=1,
        settings=PLAN.split_settings,
    shell:
        "{STAGE} data.split {params.settings:q} --ratings {input.ratings} --inputs {input.inputs}"
        " --out {output}"


rule summary:
    input:
        ratings=rules.read.output.ratings,
        table=rules.split.output.items_table,
    output:
        "results/summaries/{dataset}.json",
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, credit=PLAN.dataset(w).credit),
    shell:
        "{STAGE} data.summary {params.settings:q} --ratings {input.ratings} --items {input.table}"
        " --out {output}"
