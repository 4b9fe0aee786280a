rule train:
    input:
        table=rules.split.output.items_table,
        features=PLAN.embeddings,
        posterior=PLAN.posterior,
    output:
        predictions=f"{RUN}/predictions.parquet",
        weights=f"{RUN}/model.safetensors",
        record=f"{RUN}/run.json",
    log:
        "logs/train/{dataset}/{encoder}/{model}/{label}/{loss}/seed{seed}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=PLAN.train_settings,
    shell:
        "{STAGE} train.train {params.settings:q} --items {input.table} --posterior {input.posterior}"
        " --embeddings {input.features} --weights {output.weights}"
        " --predictions {output.predictions} --record {output.record}" + LOGGED


rule finetune:
    input:
        table=rules.split.output.items_table,
        pretrained=PLAN.pretrained,
        posterior=PLAN.posterior,
    output:
        predictions=f"{RUN}/predictions.parquet",
        weights=f"{RUN}/model.safetensors",
        record=f"{RUN}/run.json",
    log:
        "logs/finetune/{dataset}/{encoder}/{model}/{label}/{loss}/seed{seed}.log",
    wildcard_constraints:
        model=PLAN.finetuned(),
    conda:
        ENVIRONMENT
    threads: 16
    params:
        version=1,
        settings=PLAN.train_settings,
    shell:
        "{STAGE} train.train {params.settings:q} --items {input.table} --posterior {input.posterior}"
        " --pretrained {input.pretrained} --weights {output.weights}"
        " --predictions {output.predictions} --record {output.record}" + LOGGED


ruleorder: finetune > train


checkpoint plan_budget:
    input:
        table=rules.split.output.items_table,
    output:
        "results/budget/{dataset}/plan.json",
    log:
        "logs/plan_budget/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=settings(),
    shell:
        "{STAGE} data.plan_budget {params.settings:q} --items {input.table} --out {output}" + LOGGED


rule train_on_budget:
    input:
        table=rules.split.output.items_table,
        features=PLAN.embeddings,
    output:
        predictions=f"{BUDGET_RUN}/predictions.parquet",
        record=f"{BUDGET_RUN}/run.json",
    log:
        "logs/train_on_budget/{purchase}{size}/{dataset}/{encoder}/{model}/{label}/{loss}/seed{seed}.log",
    wildcard_constraints:
        purchase="ratings|items",
        size=r"\d+",
    conda:
        ENVIRONMENT
    params:
        version=1,
        settings=PLAN.train_settings,
    shell:
        "{STAGE} train.train {params.settings:q} --items {input.table} --embeddings {input.features}"
        " --predictions {output.predictions} --record {output.record}" + LOGGED
