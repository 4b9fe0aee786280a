"""What makes a job stale beside its input files: its settings, and the code that it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from dissensus.workflow.plan import Plan

Wildcards = Any  # Snakemake's, which gives each by attribute and by key


# Only what changes the job's output: nothing about threads or devices.
Settings = dict[str, Any]


PACKAGE = Path(str(files("dissensus")))


@dataclass(frozen=True)
class UserPath:
    """A setting that is handed to a stage as its `path`, and tracked by the contents of `files`."""

    path: Path
    files: tuple[Path, ...] = ()


class Code(NamedTuple):
    """What a job runs that its stage does not import by name.

    The last four say which entries of our tables it runs. None stands for all of them.
    """

    roots: tuple[str, ...] = ()  # as module or module:name
    files: tuple[Path, ...] = ()  # templates and other data
    folder: Path | None = None  # of the user's modules
    losses: tuple[str, ...] | None = ()
    model_kinds: tuple[str, ...] | None = ()
    labels: tuple[str, ...] | None = None
    input_kinds: tuple[str, ...] | None = None

    @property
    def entries(self) -> dict[str, tuple[str, ...]]:
        """The entries that count, by the name of their table."""
        tables = {
            "LOSSES": self.losses,
            "MODEL_KINDS": self.model_kinds,
            "LABELS": self.labels,
            "INPUT_KINDS": self.input_kinds,
        }
        return {name: used for name, used in tables.items() if used is not None}


# The jobs before training check names against the tables, and run no label or loss.
BEFORE_TRAINING = Code(labels=())


class Job(NamedTuple):
    """What a rule's stage is given beside the rule's files.

    `settings` and `code` are values, or functions of the plan and the job's wildcards.
    """

    stage: str  # as module:function, in the package `stages`
    settings: "Settings | Callable[[Plan, Wildcards], Settings]"
    code: "Code | Callable[[Plan, Wildcards], Code]" = Code()
    # What the stage is also given, though it changes no result: `cache`, `hardware` or `digest`.
    untracked: tuple[str, ...] = ()
    # The settings less all that is only a name. The `digest` stands for these and for the code.
    nameless: "Callable[[Plan, Wildcards], Settings] | None" = None
    # The job whose temporary files it puts together. Once those are gone, this one stands for both.
    gathers: "Job | None" = None
