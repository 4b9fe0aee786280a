rule train:
    """One run on frozen features: on the training items, cross-fitted, or on a budget."""
    input:
        SESSION.keep_going,
        items_table=paths.ITEMS,
        embeddings=INPUTS.features,
        posterior=INPUTS.label_posterior,
    output:
        **run_files(paths.RUN),
    log:
        f"logs/train/{{dataset}}/{paths.RUN_NAME}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.TRAIN),
    shell:
        CALLS.shell


use rule train as train_on_budget with:
    output:
        **run_files(paths.BUDGET_RUN, "predictions", "record"),
    log:
        f"logs/train_on_budget/{{purchase}}{{size}}/{{dataset}}/{paths.RUN_NAME}.log",
    wildcard_constraints:
        purchase="ratings|items",
        size=r"\d+",


use rule train as train_fold with:
    output:
        **run_files(paths.FOLD_RUN, "predictions", "record"),
    log:
        f"logs/train_fold/{{dataset}}/{{scope}}/{paths.RUN_NAME}.log",
    wildcard_constraints:
        scope="all|seen",


rule finetune:
    """One run that trains its encoder too."""
    input:
        items_table=paths.ITEMS,
        pretrained=paths.PRETRAINED,
        posterior=INPUTS.label_posterior,
    output:
        **run_files(paths.RUN),
    log:
        f"logs/finetune/{{dataset}}/{paths.RUN_NAME}.log",
    wildcard_constraints:
        model=one_of(STUDY.finetuned),
    conda:
        SESSION.environment
    threads: SESSION.encoder_threads
    resources:
        **requests(PLAN, resources.finetuning),
    params:
        **CALLS.params(jobs.FINETUNE),
    shell:
        CALLS.shell


rule twin:
    """A run that takes the result of the loss with the same gradients, and trains nothing."""
    input:
        twin_run=INPUTS.twin_run,
    output:
        **run_files(paths.RUN),
    log:
        f"logs/twin/{{dataset}}/{paths.RUN_NAME}.log",
    wildcard_constraints:
        loss=one_of(PLAN.twin_losses),
    localrule: True
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.TWIN),
    shell:
        CALLS.shell


ruleorder: twin > finetune > train


checkpoint plan_budget:
    """The smaller budgets to try."""
    input:
        items_table=paths.ITEMS,
    output:
        out="results/budget/{dataset}/plan.json",
    log:
        "logs/plan_budget/{dataset}.log",
    conda:
        SESSION.environment
    params:
        **CALLS.params(jobs.PLAN_BUDGET),
    shell:
        CALLS.shell
