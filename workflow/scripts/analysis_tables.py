"""The rule `<name>_tables` of each analysis."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.tables import analysis_tables

if __name__ == "__main__":
    run(analysis_tables)
