"""The rule `metric_tables`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.tables import metric_tables

if __name__ == "__main__":
    run(metric_tables)
