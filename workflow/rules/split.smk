rule split:
    """The items, with their counts and their sides of the split."""
    input:
        inputs(split.SPLIT),
    output:
        out=paths.ITEMS,
    log:
        "logs/split/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(split.SPLIT),
    shell:
        CALLS.shell


rule summary:
    """A dataset's sizes, agreement and warnings."""
    input:
        inputs(split.SUMMARY),
    output:
        out=paths.SUMMARY,
    log:
        "logs/summary/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(split.SUMMARY),
    shell:
        CALLS.shell


rule fit_label:
    """An annotator model's estimate of each item's class."""
    input:
        inputs(split.FIT_LABEL),
    output:
        posterior=paths.POSTERIOR,
        annotators=paths.POSTERIOR.replace(".parquet", ".annotators.csv"),
    log:
        "logs/fit_label/{dataset}/{label}/split{seed}.log",
    wildcard_constraints:
        label="|".join(name for name, label in LABELS.items() if label.fitted),
    conda:
        SESSION.environment
    params:
        **CALLS.params(split.FIT_LABEL),
    shell:
        CALLS.shell
