"""The rule `personal`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.annotators import personal

if __name__ == "__main__":
    run(personal)
