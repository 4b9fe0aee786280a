rule read:
    input:
        files=PLAN.files,
        texts=PLAN.texts,
    output:
        ratings="results/ratings/{dataset}.parquet",
        inputs="results/inputs/{dataset}.parquet",
    params:
        version=1,
        settings=PLAN.read_settings,
    shell:
        "{STAGE} data.read {params.settings:q} --files {input.files:q} --texts {input.texts:q}"
        " --ratings {output.ratings} --inputs {output.inputs}"
