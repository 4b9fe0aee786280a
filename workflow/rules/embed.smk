EMBEDDED = {"features": paths.FEATURES, "layers": paths.LAYERS, "record": paths.EMBEDDING}


rule embed:
    """The vectors of one shard of a dataset's items."""
    input:
        ancient(INPUTS.previous_question),
        inputs=paths.INPUTS,
        pretrained=paths.PRETRAINED,
    output:
        **{key: temp(paths.SHARD + end) for key, end in paths.SHARD_ENDS.items()},
    log:
        "logs/embed/{dataset}/{encoder}/{shard}.log",
    priority: 1  # it needs all the cores, and all training waits for it
    conda:
        SESSION.environment
    threads: SESSION.encoder_threads
    resources:
        **requests(PLAN, resources.embedding),
    params:
        **CALLS.params(jobs.EMBED),
    shell:
        CALLS.shell


rule gather:
    """Each item's vector, from the shards."""
    input:
        inputs=paths.INPUTS,
        shards=INPUTS.embedded_shards,
    output:
        **EMBEDDED,
    log:
        "logs/gather/{dataset}/{encoder}.log",
    priority: 1
    conda:
        SESSION.environment
    resources:
        **requests(PLAN, resources.copying),
    params:
        **CALLS.params(jobs.GATHER),
    shell:
        CALLS.shell


rule join_encoders:
    """The vectors of a join's parts, side by side."""
    input:
        inputs=paths.INPUTS,
        parts=INPUTS.embedded_parts,
    output:
        **EMBEDDED,
    log:
        "logs/join_encoders/{dataset}/{encoder}.log",
    wildcard_constraints:
        encoder=rf"{NAME}(?:\+{NAME})+",
    conda:
        SESSION.environment
    resources:
        **requests(PLAN, resources.copying),
    params:
        **CALLS.params(jobs.JOIN_ENCODERS),
    shell:
        CALLS.shell


rule copy_features:
    """Each item's row of the ready features."""
    input:
        inputs=paths.INPUTS,
    output:
        **EMBEDDED,
    log:
        "logs/copy_features/{dataset}/{encoder}.log",
    wildcard_constraints:
        encoder=one_of(PLAN.ready_features),
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.EMBED),
    shell:
        CALLS.shell


ruleorder: copy_features > join_encoders > gather
