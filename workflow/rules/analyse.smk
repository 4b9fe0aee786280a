rule outside:
    """Predictions that were made elsewhere, joined to the dataset's items."""
    input:
        ratings=paths.RATINGS,
        items_table=paths.ITEMS,
    output:
        out=paths.OUTSIDE,
        single=paths.OUTSIDE_SINGLE,
    log:
        "logs/outside/{dataset}/{model}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.OUTSIDE),
    shell:
        CALLS.shell


rule validate_runs:
    """Each run's error on the validation items, under each calibrator."""
    input:
        items_table=paths.ITEMS,
        posteriors=INPUTS.soft_targets,
        runs=INPUTS.predictions,
    output:
        out=paths.ERRORS,
    log:
        "logs/validate_runs/{dataset}/{encoder}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.VALIDATE_RUNS),
    shell:
        CALLS.shell


rule transfer_runs:
    """Each run's logits for the items of another dataset. It trains nothing."""
    input:
        items_table=paths.ITEMS,
        runs=INPUTS.predictions,
        weights=INPUTS.weights,
        pretrained=INPUTS.finetuned_encoder,
        target_items=paths.ITEMS.replace("{dataset}", "{target}"),
        vectors=[own.replace("{dataset}", "{target}") for own in (paths.FEATURES, paths.LAYERS)],
    output:
        out=paths.TRANSFER,
    log:
        "logs/transfer_runs/{dataset}/{encoder}/{target}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.TRANSFER),
    shell:
        CALLS.shell


for analysis, entry in ANALYSES.items():
    is_personal = STUDY.per_annotator and not {"personal", "single"}.isdisjoint(entry.needs)

    rule:
        """The tables of one analysis."""
        name:
            f"analyse_{analysis}"
        input:
            items_table=paths.ITEMS,
            posteriors=INPUTS.soft_targets,
            runs=INPUTS.predictions if "runs" in entry.needs else [],
            errors=[paths.ERRORS] if "runs" in entry.needs else [],
            targets=INPUTS.targets if "transfers" in entry.needs else [],
            outside=INPUTS.outside if "runs" in entry.needs else [],
            budget_runs=INPUTS.budget_predictions if "budget_runs" in entry.needs else [],
            columns=INPUTS.columns if "columns" in entry.needs else [],
            ratings=paths.RATINGS if is_personal else [],
            personal=paths.PERSONAL if is_personal else [],
        output:
            out=[paths.partial_table(table) for table in entry.tables],
        log:
            f"logs/analyse_{analysis}/{{dataset}}/{{encoder}}.log",
        conda:
            SESSION.environment
        params:
            **CALLS.params(jobs.analysis(analysis)),
        shell:
            CALLS.shell
