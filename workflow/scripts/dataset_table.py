"""The rule `dataset_table`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.tables import dataset_table

if __name__ == "__main__":
    run(dataset_table)
