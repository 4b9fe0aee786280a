"""The rule `export`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.export import export

if __name__ == "__main__":
    run(export)
