"""The rule `summary`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.split import summary

if __name__ == "__main__":
    run(summary)
