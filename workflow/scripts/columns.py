"""The rule `columns`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.read import columns

if __name__ == "__main__":
    run(columns)
