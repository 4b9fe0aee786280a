checkpoint choose:
    """A model's most accurate condition, which decides the runs of a model with `after`."""
    input:
        items_table=paths.ITEMS,
        runs=INPUTS.model_predictions,
    output:
        out=f"{paths.EVALUATION}/best/{{model}}.json",
    log:
        "logs/choose/{dataset}/{encoder}/{model}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.CHOOSE),
    shell:
        CALLS.shell


rule export:
    """The model that is best on validation items, ready to use."""
    input:
        items_table=paths.ITEMS,
        runs=INPUTS.predictions,
        weights=INPUTS.weights,
        errors=INPUTS.of_each_encoder(paths.ERRORS),
        posteriors=INPUTS.soft_targets,
        embeddings=INPUTS.of_each_encoder(paths.EMBEDDING),
        vectors=INPUTS.of_each_encoder(paths.FEATURES, paths.LAYERS),
        personal=paths.PERSONAL if STUDY.per_annotator else [],
    output:
        written=paths.MODEL_WRITTEN,
    log:
        "logs/export/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.EXPORT),
    shell:
        CALLS.shell
