"""The rule `published_tables`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.tables import published_tables

if __name__ == "__main__":
    run(published_tables)
