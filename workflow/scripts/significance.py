"""The rule `significance`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.evaluate import significance

if __name__ == "__main__":
    run(significance)
