checkpoint choose:
    """A model's most accurate condition, which decides the runs of a model with `after`."""
    input:
        inputs(evaluate.CHOOSE),
    output:
        out=f"{paths.EVALUATION}/best/{{model}}.json",
    log:
        "logs/choose/{dataset}/{encoder}/{model}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(evaluate.CHOOSE),
    shell:
        CALLS.shell


rule measure:
    """Every run's metrics, and its fitted temperature."""
    input:
        inputs(evaluate.MEASURE),
    output:
        per_run=paths.part("runs"),
        metrics=paths.part("metrics"),
        fitted=paths.part("fitted_temperature"),
        reliability=paths.part("reliability"),
    log:
        "logs/measure/{dataset}/{encoder}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(evaluate.MEASURE),
    shell:
        CALLS.shell


rule temperature_grid:
    """The metrics at each temperature of the grid."""
    input:
        inputs(evaluate.TEMPERATURE),
    output:
        out=paths.part("temperature"),
    log:
        "logs/temperature_grid/{dataset}/{encoder}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(evaluate.TEMPERATURE),
    shell:
        CALLS.shell


rule significance:
    """Bootstrap intervals, and tests between the systems."""
    input:
        inputs(evaluate.SIGNIFICANCE),
    output:
        intervals=paths.part("intervals"),
        tests=paths.part("significance"),
        fitted_intervals=paths.part("fitted_intervals"),
        fitted_tests=paths.part("fitted_significance"),
    log:
        "logs/significance/{dataset}/{encoder}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(evaluate.SIGNIFICANCE),
    shell:
        CALLS.shell


rule export:
    """The model that is best on validation items, ready to use."""
    input:
        inputs(export.EXPORT),
    output:
        out=directory(paths.MODEL),
    log:
        "logs/export/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(export.EXPORT),
    shell:
        CALLS.shell
