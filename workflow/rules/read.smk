# A checkpoint, as the number of items decides that of the jobs which encode them.
checkpoint read:
    """A dataset's ratings, and its items without them."""
    input:
        TRACKED_SINCE,
        waits_for=INPUTS.downloads,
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
        **CALLS.params(jobs.READ),
    shell:
        CALLS.shell


# A read of its own, so that naming a column trains nothing; an early one, as the name may be wrong.
rule columns:
    """The columns that a breakdown goes by."""
    input:
        waits_for=INPUTS.downloads,
        inputs=paths.INPUTS,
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
        **CALLS.params(jobs.COLUMNS),
    shell:
        CALLS.shell
