"""The rule `twin`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.twin import twin

if __name__ == "__main__":
    run(twin)
