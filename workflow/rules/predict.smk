# It runs on the submit host, as it also downloads the encoder of a model from elsewhere.
checkpoint cut_batch:
    """The rows of a file that is to be predicted, in shards."""
    input:
        TRACKED_SINCE,
        waits_for=INPUTS.own_model,
    output:
        out=directory(paths.BATCH),
    log:
        "logs/cut_batch/{batch}.log",
    localrule: True
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.CUT_BATCH),
    shell:
        CALLS.shell


rule predict:
    """One shard's rows, each with its prediction."""
    input:
        folder=paths.BATCH,
    output:
        out=temp(f"{paths.BATCH_SHARD}.parquet"),
        tally=temp(f"{paths.BATCH_SHARD}.json"),
    log:
        "logs/predict/{batch}/{shard}.log",
    conda:
        SESSION.environment
    threads: SESSION.encoder_threads
    resources:
        **requests(PLAN, resources.predicting),
    params:
        **CALLS.params(jobs.PREDICT),
    shell:
        CALLS.shell


rule collect:
    """A file's rows in their order, each with its prediction."""
    input:
        folder=paths.BATCH,
        shards=INPUTS.predicted_shards,
    output:
        out=paths.PREDICTED,
        note=paths.PREDICTED_NOTE,
    log:
        "logs/collect/{batch}.log",
    conda:
        SESSION.environment
    resources:
        **requests(PLAN, resources.copying),
    params:
        **CALLS.params(jobs.COLLECT),
    shell:
        CALLS.shell
