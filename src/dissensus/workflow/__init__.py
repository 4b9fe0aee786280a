"""What the Snakemake rules call, and the variables of the environment that reach their jobs."""

import gc

# Syntax trees and the import of torch are millions of objects and no garbage, which the collector
# would go over again and again.
gc.set_threshold(200_000, 50, 50)

STAGES = f"{__name__}.stages"
ERROR_FILE = "DISSENSUS_ERROR_FILE"  # where a job leaves its error message for `dissensus run`
LOG_FILE = "DISSENSUS_LOG_FILE"
IS_FORK = "DISSENSUS_IS_FORK"  # set in a job that the launcher has forked
