"""The rule `embed`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.embed import embed

if __name__ == "__main__":
    run(embed)
