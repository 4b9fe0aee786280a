"""The rule `read`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.read import read

if __name__ == "__main__":
    run(read)
