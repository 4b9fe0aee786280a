"""The rule `fit_label`."""

from dissensus.workflow.script import run
from dissensus.workflow.stages.split import fit_label

if __name__ == "__main__":
    run(fit_label)
