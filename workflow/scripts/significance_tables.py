"""The rule `significance_tables`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.tables import significance_tables

if __name__ == "__main__":
    run(significance_tables)
