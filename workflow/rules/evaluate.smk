# Which runs a model with `after` has is known only once this is done.
checkpoint choose:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.phase_one,
    output:
        f"{PART}/best/{{model}}.json",
    log:
        "logs/choose/{dataset}/{encoder}/{model}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} evaluate.choose {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --out {output}" + LOGGED


rule measure:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
        posteriors=PLAN.targets,
    output:
        runs=f"{PART}/runs.parquet",
        metrics=f"{PART}/metrics.parquet",
        fitted=f"{PART}/fitted_temperature.parquet",
        reliability=f"{PART}/reliability.parquet",
    log:
        "logs/measure/{dataset}/{encoder}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, target=True),
    shell:
        "{STAGE} evaluate.measure {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --posteriors {input.posteriors} --runs {output.runs}"
        " --metrics {output.metrics} --fitted {output.fitted} --reliability {output.reliability}"
        + LOGGED


rule temperature:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
    output:
        f"{PART}/temperature.parquet",
    log:
        "logs/temperature/{dataset}/{encoder}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, grid=STUDY.temperatures),
    shell:
        "{STAGE} evaluate.temperature {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --out {output}" + LOGGED


rule significance:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
        posteriors=PLAN.targets,
    output:
        intervals=f"{PART}/intervals.parquet",
        tests=f"{PART}/significance.parquet",
    log:
        "logs/significance/{dataset}/{encoder}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, target=True, draws=STUDY.bootstrap_draws),
    shell:
        "{STAGE} evaluate.significance {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --posteriors {input.posteriors}"
        " --intervals {output.intervals} --tests {output.tests}" + LOGGED


rule export:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
        weights=PLAN.weights,
        encoders=PLAN.embedding_records,
    output:
        directory("results/models/{dataset}"),
    log:
        "logs/export/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=lambda w: PLAN.scoring(
            w,
            resplit=STUDY.resplit,
            precision=STUDY.flag_precision,
            recall=STUDY.flag_recall,
            credit=PLAN.dataset(w).credit,
        ),
    shell:
        "{STAGE} evaluate.export {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --encoders {input.encoders} --out {output}" + LOGGED
