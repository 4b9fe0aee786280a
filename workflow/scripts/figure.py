"""The rule `figure`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.report import figure

if __name__ == "__main__":
    run(figure)
