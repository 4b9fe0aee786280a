"""The rule `split`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.split import split

if __name__ == "__main__":
    run(split)
