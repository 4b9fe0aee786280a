rule audit_dataset:
    """Each item's consensus and each annotator's habit, as tables and as a page."""
    input:
        inputs(annotators.AUDIT),
    output:
        out=directory(paths.AUDIT),
    log:
        "logs/audit/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(annotators.AUDIT),
    shell:
        CALLS.shell


rule personal:
    """How each annotator, and each group, departs from the crowd's prediction."""
    input:
        inputs(annotators.PERSONAL),
    output:
        out=paths.PERSONAL,
    log:
        "logs/personal/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(annotators.PERSONAL),
    shell:
        CALLS.shell
