rule read:
    """A dataset's ratings, and its items without them."""
    input:
        TRACKED_SINCE,
        inputs(read.READ),
    output:
        ratings=paths.RATINGS,
        inputs=paths.INPUTS,
    log:
        "logs/read/{dataset}.log",
    conda:
        SESSION.environment
    resources:
        **requests(PLAN, resources.reading),
    params:
        **CALLS.params(read.READ),
    shell:
        CALLS.shell


# A read of its own, so that naming a column trains nothing; an early one, as the name may be wrong.
rule columns:
    """The columns that a breakdown goes by."""
    input:
        inputs(read.COLUMNS),
    output:
        out=paths.COLUMNS,
    log:
        "logs/columns/{dataset}.log",
    priority: 1
    conda:
        SESSION.environment
    resources:
        **requests(PLAN, resources.reading),
    params:
        **CALLS.params(read.COLUMNS),
    shell:
        CALLS.shell
