"""The rule `measure`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.evaluate import measure

if __name__ == "__main__":
    run(measure)
