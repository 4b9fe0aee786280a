"""Each use of Snakemake's internals, against real Snakemake, so that a rename there fails here."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

INNER = """
import json, sys
from functools import partial
from dissensus.workflow import snakemake_internals as internals

seen = {
    "config_files": [path.name for path in internals.config_files(workflow)],
    "is_module": internals.is_module(workflow),
    "prefix": internals.module_prefix(workflow),
    "conda": internals.uses_conda(workflow),
    "main": internals.is_main_process(workflow),
}

def start(rules):
    internals.lift_default_rate_limit(workflow)
    stages, files = internals.forced(workflow)
    seen["started"] = sorted(internals.stages_of(workflow, rules))
    seen["forced"] = [*stages, *map(str, files)]
    seen["here"] = internals.runs_jobs_here(workflow)
    seen["limited"] = workflow.scheduler.job_rate_limiter is not None
    print("SEEN", json.dumps(seen), file=sys.stderr)

internals.before_jobs(workflow, start)

def note(wildcards):
    seen["keep_going"] = workflow.execution_settings.keep_going
    print("SEEN", json.dumps(seen), file=sys.stderr)
    return []

rule make:
    input: partial(internals.keep_going_in_a_group, workflow), note
    output: "results/out"
    params: stage="maker"
    shell: "touch {output}"
"""
OUTER = (
    'module inner:\n    snakefile: "inner.smk"\n    prefix: "sub"\n\nuse rule * from inner as x_*\n'
)


@pytest.fixture
def seen(write, tmp_path):
    write(INNER, "inner.smk"), write(OUTER, "outer.smk"), write("a: 1", "mine.yaml")

    def seen(*arguments):
        command = [sys.executable, "-m", "snakemake", "-c1", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stderr.rpartition("SEEN")[2].partition("\n")[0])

    return seen


def test_a_plain_local_run(seen):
    assert seen("-s", "inner.smk", "--forceall", "--configfile", "mine.yaml") == {
        **{"config_files": ["mine.yaml"], "is_module": False, "prefix": "", "conda": False},
        **{"main": True, "keep_going": False, "started": ["maker"], "forced": ["maker"]},
        **{"here": True, "limited": False},
    }


def test_a_module_with_a_users_own_limit_on_the_rate_of_jobs(seen):
    found = seen("-s", "outer.smk", "-f", "sub/results/out", "--max-jobs-per-timespan", "5/1s")
    expected = {"is_module": True, "prefix": "sub/", "forced": ["sub/results/out"], "limited": True}
    assert found.items() >= (expected | {"started": ["maker"]}).items()


def test_a_job_on_a_clusters_node_keeps_going_and_starts_nothing(seen):
    found = seen("-s", "inner.smk", "--mode", "remote")
    assert (found["main"], found["keep_going"]) == (False, True) and "started" not in found
