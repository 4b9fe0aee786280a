"""Every rule's script: python stage.py MODULE:FUNCTION, with the arguments on standard input."""

import sys

from dissensus.workflow.script import run, stage_named

stage = stage_named(sys.argv[1])

if __name__ == "__main__":
    run(stage)
