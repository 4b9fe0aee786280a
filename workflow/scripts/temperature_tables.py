"""The rule `temperature_tables`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.tables import temperature_tables

if __name__ == "__main__":
    run(temperature_tables)
