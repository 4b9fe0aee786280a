"""The rule `audit_dataset`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.annotators import audit

if __name__ == "__main__":
    run(audit)
