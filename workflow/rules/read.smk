rule read:
    input:
        files=PLAN.files,
        texts=PLAN.texts,
    output:
        ratings="results/ratings/{dataset}.parquet",
        inputs="results/inputs/{dataset}.parquet",
    params:
        version=1,
        sizes=lambda w: PLAN.sizes(PLAN.files(w) + PLAN.texts(w)),
        settings=PLAN.read_settings,
    shell:
        "{STAGE} data.read {params.settings:q} --files {input.files:q} --texts {input.texts:q}"
        " --ratings {output.ratings} --inputs {output.inputs}"
