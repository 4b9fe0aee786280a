"""The rules of a paper's tables and figures, such as `table2`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.paper import exhibit

if __name__ == "__main__":
    run(exhibit)
