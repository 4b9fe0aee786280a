"""What the Snakemake rules call, and the variables of the environment that reach their jobs."""

ERROR_FILE = "DISSENSUS_ERROR_FILE"  # where a job leaves its complaint for `dissensus run`
LOG_FILE = "DISSENSUS_LOG_FILE"
IS_FORK = "DISSENSUS_IS_FORK"  # set in a job that the launcher has forked
