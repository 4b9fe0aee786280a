rule train:
    input:
        table=rules.split.output.items_table,
        features=rules.embed.output.features,
    output:
        predictions=f"{RUN}/predictions.parquet",
        weights=f"{RUN}/model.safetensors",
        record=f"{RUN}/run.json",
    params:
        version=1,
        settings=PLAN.train_settings,
    shell:
        "{STAGE} train.train {params.settings:q} --items {input.table}"
        " --embeddings {input.features} --predictions {output.predictions}"
        " --weights {output.weights} --record {output.record}"
