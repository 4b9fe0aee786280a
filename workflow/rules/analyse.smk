def parts(analysis):
    return [f"{PART}/{table}.parquet" for table in ANALYSES[analysis].tables]


for analysis in ANALYSES:

    rule:
        name:
            f"analyse_{analysis}"
        input:
            predictions=lambda w, analysis=analysis: PLAN.analysed(analysis, w),
            extra=lambda w, analysis=analysis: PLAN.analysis_extras(analysis, w),
            table=rules.split.output.items_table,
            posteriors=PLAN.targets,
        output:
            parts(analysis),
        log:
            f"logs/analyse_{analysis}/{{dataset}}/{{encoder}}.log",
        conda:
            ENVIRONMENT
        params:
            version=1,
            settings=lambda w, analysis=analysis: PLAN.analysis_settings(analysis, w),
        shell:
            "{STAGE} evaluate.analyse {params.settings:q} --items {input.table}"
            " --predictions {input.predictions} --posteriors {input.posteriors}"
            " --extra {input.extra:q} --out {output}" + LOGGED
