# Without a model an audit needs no split, and so takes any items.
rule audit_dataset:
    """Each item's consensus and each annotator's habit, as tables and as a page."""
    input:
        ratings=INPUTS.ratings,
        items_table=paths.ITEMS if STUDY.with_model else paths.INPUTS,
        folds=INPUTS.folds("all") if STUDY.with_model else [],
    output:
        written=paths.AUDIT_WRITTEN,
    log:
        "logs/audit/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.AUDIT),
    shell:
        CALLS.shell


rule personal:
    """How each annotator, and each group, departs from the crowd's prediction."""
    input:
        ratings=INPUTS.ratings,
        items_table=paths.ITEMS,
        folds=INPUTS.folds("seen"),
    output:
        out=paths.PERSONAL,
    log:
        "logs/personal/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.PERSONAL),
    shell:
        CALLS.shell
