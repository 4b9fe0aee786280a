"""One call of Snakemake on our Snakefile: its study, its rules' parts, and its start."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dissensus.core import locations
from dissensus.core.checking import read_yaml
from dissensus.core.errors import InputError
from dissensus.study.parsing import parse_study, with_questions
from dissensus.study.settings import Study
from dissensus.study.user_paths import available, check_paths, relocated
from dissensus.workflow import launcher, snakemake_internals
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.inputs import Inputs
from dissensus.workflow.outdated import set_outdated_aside
from dissensus.workflow.plan import Plan
from dissensus.workflow.run_cache import clear_caches
from dissensus.workflow.tracking import Calls, conda_environment


class Session:
    """Takes Snakemake's objects of these names. A config that is at fault ends the process."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        config_files = snakemake_internals.config_files(workflow)
        try:
            study = study_of(config, config_files, snakemake_internals.is_module(workflow))
        except InputError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
        self._workflow = workflow
        self.plan = Plan(study, snakemake_internals.module_prefix(workflow))
        self.inputs = Inputs(self.plan, checkpoints)

        in_conda = snakemake_internals.uses_conda(workflow)
        is_main = snakemake_internals.is_main_process(workflow)
        self._uses_launcher = launcher.wanted() and is_main and not in_conda
        # Scripts are called from a shell. With `script:`, a reinstall would make all stale.
        python = ["python" if in_conda else sys.executable, "-P", "-u", "-X", "utf8"]
        if self._uses_launcher:
            python += ["-m", launcher.__name__]
        if study.device == "cpu":
            snakemake_internals.ask_for_no_card(workflow)
        hardware = Hardware(study.device, study.jobs_per_gpu if is_main else None)
        self.calls = Calls(self.plan, python, hardware)
        self.encoder_threads = hardware.encoder_threads(
            asks_for_card=snakemake_internals.asks_for_card(workflow)
        )

        plain_environment = locations.ROOT / "envs" / f"{study.environment}.yaml"
        self.environment = str(
            conda_environment(study.environment) if in_conda else plain_environment
        )
        self.keep_going = partial(snakemake_internals.keep_going_in_a_group, workflow)
        snakemake_internals.before_jobs(workflow, self._start)

    def _start(self, rules: Collection[str]) -> None:
        workflow = self._workflow
        set_outdated_aside(Path(self.plan.prefix))
        clear_caches(self.plan, *snakemake_internals.forced(workflow))
        if snakemake_internals.runs_jobs_here(workflow):
            snakemake_internals.lift_default_rate_limit(workflow)
            if self._uses_launcher:
                launcher.start(snakemake_internals.stages_of(workflow, rules))


def one_of(names: Iterable[str]) -> str:
    """A wildcard's constraint that matches these names, and nothing if there are none."""
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


def study_of(config: Mapping[str, Any], configfiles: Sequence[Path], is_module: bool) -> Study:
    """Unless a config was named, it is the working directory's config.yaml, or the quick start.

    `config` holds what Snakemake was given, and goes on top.
    """
    origin, settings = ", ".join(map(str, configfiles or ())) or "config", dict(config)
    if not (configfiles or is_module):
        path = Path("config.yaml") if Path("config.yaml").is_file() else locations.QUICK_START
        origin, settings = str(path), read_yaml(path) | settings
    parse_study(settings, origin)  # so that only a sound config is searched for paths
    check_paths(study := parse_study(relocated(settings, Path()), origin), origin)
    kept = available(study)
    for dataset in study.datasets:
        if dataset not in kept.datasets:
            files = " and ".join(f"{dataset.name}/{name}" for name in dataset.sources)
            print(f"{dataset.name} is left out, as the mirror has no {files}.", file=sys.stderr)
    return with_questions(kept)
