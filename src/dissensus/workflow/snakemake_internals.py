"""Every use of what Snakemake does not promise to keep. `workflow` is its object of that name.

Each function has a test that fails if what it uses is renamed, and pyproject.toml admits only the
releases of Snakemake that were tried.
"""

import logging
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.logging import logger
from snakemake.resources import Resources
from snakemake.settings.types import DeploymentMethod
from snakemake_interface_logger_plugins.common import LogEvent

_DEFAULT_RATE = (100, 1)  # jobs, and seconds


class Forced(NamedTuple):
    """What the user asked to have made again."""

    stages: set[str]  # of the rules that are forced as a whole
    files: set[Path]  # from the working directory


def config_files(workflow: Any) -> list[Path]:
    """The files that --configfile names."""
    return list(workflow.overwrite_configfiles or ())


def is_module(workflow: Any) -> bool:
    """Whether the Snakefile that is being parsed is a module of another."""
    return not workflow.modifier.is_main_snakefile()


def module_prefix(workflow: Any) -> str:
    """What a module's `prefix` puts before each path, with its slash."""
    return workflow.modifier.path_modifier.replace_prefix("results", "output").removesuffix(
        "results"
    )


def uses_conda(workflow: Any) -> bool:
    """Whether jobs run in conda environments."""
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def is_main_process(workflow: Any) -> bool:
    """Whether this is the Snakemake that the user started, and not one within a cluster's job."""
    return workflow.is_main_process


def runs_jobs_here(workflow: Any) -> bool:
    """Whether jobs run on this machine. The executor is not known until the DAG is built."""
    return workflow.local_exec


def stages_of(workflow: Any, rules: Collection[str]) -> set[str]:
    """The stages that these rules call. A module may have renamed the rules."""
    return {rule.params.get("stage") for rule in workflow.rules if rule.name in rules} - {None}


def forced(workflow: Any) -> Forced:
    """What --forceall, --forcerun and --force name."""
    settings = workflow.dag_settings
    named = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
    rules = [rule.name for rule in workflow.rules] if settings.forceall else named
    return Forced(stages_of(workflow, rules), {Path(os.path.relpath(name)) for name in named})


def before_jobs(workflow: Any, callback: Callable[[Collection[str]], None]) -> None:
    """Call back with the names of the rules to be run, just before their jobs start.

    Snakemake ignores `onstart` in a module, so this waits for its log's list of jobs.
    """

    class Waiting(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if getattr(record, "event", None) != LogEvent.RUN_INFO:
                return
            if is_main_process(workflow) and not (workflow.dryrun or workflow.touch):
                callback(vars(record)["stats"])

    logger.addHandler(Waiting())


def lift_default_rate_limit(workflow: Any) -> None:
    """Start local jobs with no limit on their rate, unless the user has set one.

    Under a limit, each finished job leaves a timer that wakes the scheduler every second from then
    on, which comes to half a core in a large study.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE:
        _replace(workflow.scheduler, "job_rate_limiter", None)


def _card_requests(asked: Any) -> set[str]:
    return {
        name
        for name, value in asked.items()
        if name in ("gpu", "gpu_model")
        or (name in ("gres", "slurm_extra") and "gpu" in str(value.raw))
    }


def asks_for_card(workflow: Any) -> bool:
    """Whether a profile asks for a GPU for any rule."""
    return any(map(_card_requests, workflow.resource_settings._parsed_overwrite_resources.values()))


def ask_for_no_card(workflow: Any) -> None:
    """Drop the requests for a GPU, and for its partition, that a profile has set for any rule.

    A profile is read before the config, and so cannot know that the study keeps to the CPU.
    """
    requests = workflow.resource_settings._parsed_overwrite_resources
    for rule, asked in requests.items():
        if for_card := _card_requests(asked):
            dropped = for_card | {"slurm_partition"}
            requests[rule] = Resources({k: v for k, v in asked.items() if k not in dropped})


def keep_going_in_a_group(workflow: Any, wildcards: Any) -> list[str]:
    """Let a group's jobs go on after one has failed: Snakemake does not pass --keep-going on.

    This is an input function with no files, as the setting exists only once the DAG is being built.
    """
    if workflow.remote_exec:
        _replace(workflow.execution_settings, "keep_going", True)
    return []


def _replace(owner: object, attribute: str, value: object) -> None:
    """Set an attribute that must exist already, so that a rename in Snakemake is not silent."""
    getattr(owner, attribute)
    setattr(owner, attribute, value)
