rule read:
    input:
        files=PLAN.files,
        texts=PLAN.texts,
        media=ancient(PLAN.media),
        newest=PLAN.newest_media,
    output:
        ratings="results/ratings/{dataset}.parquet",
        inputs="results/inputs/{dataset}.parquet",
    log:
        "logs/read/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        sizes=lambda w: PLAN.sizes(PLAN.files(w) + PLAN.texts(w) + PLAN.media(w)),
        settings=PLAN.read_settings,
    shell:
        "{STAGE} data.read {params.settings:q} --files {input.files:q} --texts {input.texts:q}"
        " --media {input.media:q} --ratings {output.ratings} --inputs {output.inputs}" + LOGGED


# A read of its own, so that naming a column trains nothing; an early one, as the name may be wrong.
rule columns:
    input:
        files=PLAN.files,
        texts=PLAN.texts,
        media=ancient(PLAN.media),
        annotators=PLAN.annotators,
        inputs=rules.read.output.inputs,
    output:
        COLUMNS,
    log:
        "logs/columns/{dataset}.log",
    priority: 1
    conda:
        ENVIRONMENT
    params:
        version=1,
        sizes=lambda w: PLAN.sizes(PLAN.annotators(w)),
        settings=PLAN.columns_settings,
    shell:
        "{STAGE} data.columns {params.settings:q} --files {input.files:q} --texts {input.texts:q}"
        " --media {input.media:q} --annotators {input.annotators:q} --inputs {input.inputs}"
        " --out {output}" + LOGGED
