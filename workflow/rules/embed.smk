# The cache is no declared output, so it outlives a rerun and only new items are encoded.
rule embed:
    input:
        inputs=rules.read.output.inputs,
        pretrained=PLAN.pretrained,
        media=ancient(PLAN.media),
    output:
        features=FEATURES,
        layers=LAYERS,
        record="results/embeddings/{dataset}/{encoder}.json",
    log:
        "logs/embed/{dataset}/{encoder}.log",
    conda:
        ENVIRONMENT
    threads: 16
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} embed.embed {params.settings:q} --weights {input.pretrained}"
        " --media {input.media:q} --inputs {input.inputs} --cache results/cache/embeddings"
        " --out {output.features} --layers {output.layers} --record {output.record}" + LOGGED
