for analysis in ANALYSES:
    job = analyse.analysis_job(analysis)

    rule:
        """The tables of one analysis."""
        name:
            f"analyse_{analysis}"
        input:
            inputs(job),
        output:
            out=[paths.part(table) for table in ANALYSES[analysis].tables],
        log:
            f"logs/analyse_{analysis}/{{dataset}}/{{encoder}}.log",
        conda:
            SESSION.environment
        params:
            **CALLS.params(job),
        shell:
            CALLS.shell
