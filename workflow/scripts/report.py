"""The rule `report`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.report import report

if __name__ == "__main__":
    run(report)
