# Both run on the submit host, as compute nodes often have no network.
rule download:
    input:
        local=PLAN.mirrored,
    output:
        "results/raw/{dataset}/{file}",
    log:
        "logs/download/{dataset}/{file}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        version=1,
        sizes=lambda w: PLAN.sizes(PLAN.mirrored(w)),
        settings=lambda w: settings(dataset=w.dataset, source=PLAN.dataset(w).sources[w.file]),
    shell:
        "{STAGE} data.download {params.settings:q} --local {input.local:q}"
        " --cache results/cache/downloads --out {output:q}" + LOGGED


rule fetch_encoder:
    input:
        folder=PLAN.encoder_folder,
        files=PLAN.encoder_files,
    output:
        PRETRAINED,
    log:
        "logs/fetch_encoder/{dataset}/{encoder}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=PLAN.fetch_settings,
    shell:
        "{STAGE} embed.fetch {params.settings:q} --folder {input.folder:q} --out {output}" + LOGGED
