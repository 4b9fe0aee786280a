for exhibit in PAPERS[PAPER]:
    job = paper.exhibit_job(PLAN, PAPER, exhibit)

    rule:
        """One of the paper's own tables or figures: docs/papers.md."""
        name:
            exhibit
        input:
            inputs(job),
        output:
            **exhibit_files(exhibit),
        log:
            f"logs/papers/{PAPER}/{exhibit}.log",
        conda:
            SESSION.environment
        params:
            **CALLS.params(job),
            caption=PAPERS[PAPER][exhibit].about,
        shell:
            CALLS.shell
