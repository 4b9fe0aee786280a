PART = "results/evaluation/{dataset}/{encoder}"


rule measure:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
    output:
        runs=f"{PART}/runs.csv",
        metrics=f"{PART}/metrics.csv",
        fitted=f"{PART}/fitted_temperature.csv",
        reliability=f"{PART}/reliability.csv",
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w),
    shell:
        "{STAGE} evaluate.measure {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --runs {output.runs} --metrics {output.metrics}"
        " --fitted {output.fitted} --reliability {output.reliability}"


rule temperature:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
    output:
        f"{PART}/temperature.csv",
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, grid=STUDY.temperatures),
    shell:
        "{STAGE} evaluate.temperature {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --out {output}"


rule significance:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
    output:
        intervals=f"{PART}/intervals.csv",
        tests=f"{PART}/significance.csv",
    params:
        version=1,
        settings=lambda w: PLAN.scoring(w, draws=STUDY.bootstrap_draws),
    shell:
        "{STAGE} evaluate.significance {params.settings:q} --items {input.table}"
        " --predictions {input.predictions} --intervals {output.intervals} --tests {output.tests}"


rule export:
    input:
        table=rules.split.output.items_table,
        predictions=PLAN.predictions,
        weights=PLAN.weights,
        encoders=PLAN.embedding_records,
    output:
        directory("results/models/{dataset}"),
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
        " --predictions {input.predictions} --encoders {input.encoders} --out {output}"
