# The cache is no declared output, so it outlives a rerun and only new texts are encoded.
rule embed:
    input:
        inputs=rules.read.output.inputs,
        folder=PLAN.encoder_folder,
        files=PLAN.encoder_files,
    output:
        features="results/embeddings/{dataset}/{encoder}.npy",
        record="results/embeddings/{dataset}/{encoder}.json",
    threads: 16
    params:
        version=1,
        settings=PLAN.embed_settings,
    shell:
        "{STAGE} embed.embed {params.settings:q} --folder {input.folder:q} --inputs {input.inputs}"
        " --cache results/cache/embeddings --out {output.features} --record {output.record}"
