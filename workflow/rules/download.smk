rule download:
    input:
        local=PLAN.mirrored,
    output:
        "results/raw/{dataset}/{file}",
    params:
        version=1,
        sizes=lambda w: PLAN.sizes(PLAN.mirrored(w)),
        settings=lambda w: settings(dataset=w.dataset, source=PLAN.dataset(w).sources[w.file]),
    shell:
        "{STAGE} data.download {params.settings:q} --local {input.local:q}"
        " --cache results/cache/downloads --out {output:q}"
