"""The rule `analyse_<name>` of each analysis."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.analyse import analyse

if __name__ == "__main__":
    run(analyse)
