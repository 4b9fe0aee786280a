"""The rules `train`, `train_fold` and `train_on_budget`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.train import train

if __name__ == "__main__":
    run(train)
