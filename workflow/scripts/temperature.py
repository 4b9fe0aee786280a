"""The rule `temperature`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.evaluate import temperature

if __name__ == "__main__":
    run(temperature)
