"""The rule `plan_budget`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.split import plan_budget

if __name__ == "__main__":
    run(plan_budget)
