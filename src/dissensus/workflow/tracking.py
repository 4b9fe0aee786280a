"""What makes a job stale, beyond its input files: its settings, users' files, and its code.

Snakemake reruns a job whose `params` have changed, except those that are functions of the input or
the output. So all that can change a result goes into one param, and all that says only where things
are goes into the other.
"""

import atexit
import json
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dissensus.core import code_digest as digests
from dissensus.core import locations, storage
from dissensus.core.items import fingerprint
from dissensus.study import paths
from dissensus.workflow import LOG_FILE, STAGES
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.job import Code, Job, UserPath, Wildcards
from dissensus.workflow.plan import Plan

_SETTLED = 2 * 10**9  # ns; a file this new could change again within its clock's resolution


class Calls:
    """Makes the `params` of the rules that call a script.

    `python` is the command that starts one.
    """

    shell = f"export {LOG_FILE}={{log:q}}; {{params.command}} 2>&1 | tee {{log:q}} >&2"

    def __init__(self, plan: Plan, python: Sequence[str], hardware: Hardware) -> None:
        self._plan, self._python = plan, python
        self._untracked = {"cache": plan.prefix + paths.CACHE, "hardware": hardware}

    def params(self, job: Job) -> dict[str, Any]:
        """The params of a job's rule."""

        def tracked(wildcards: Wildcards) -> str:
            return tracked_state(job, self._plan, wildcards)

        def digest(wildcards: Wildcards) -> str:
            nameless = job._replace(settings=job.nameless or job.settings)
            return fingerprint([tracked_state(nameless, self._plan, wildcards)])

        def command(wildcards: Wildcards, input: Any, output: Any) -> str:
            arguments = dict(_at(job.settings, self._plan, wildcards))
            for name, files in [*input.items(), *output.items()]:
                if files and name != "waits_for":
                    arguments[name] = files
            for name in job.untracked:
                arguments[name] = digest(wildcards) if name == "digest" else self._untracked[name]
            script = shlex.join([*self._python, str(locations.SCRIPT), job.stage])
            # On standard input, as a large study's paths are too long for a command line.
            return f"{script} <<< {shlex.quote(json.dumps(arguments, default=_as_passed))}"

        return {"stage": job.stage.partition(":")[2], "tracked": tracked, "command": command}


def tracked_state(job: Job, plan: Plan, wildcards: Wildcards) -> str:
    """A job's settings and the digest of its code, as text. If that changes, the job is stale."""
    code = _at(job.code, plan, wildcards)
    digest = _code_digest(code._replace(roots=(f"{STAGES}.{job.stage}", *code.roots)))
    gathered = [tracked_state(job.gathers, plan, wildcards)] if job.gathers else []
    return json.dumps([_at(job.settings, plan, wildcards), digest, *gathered], default=_as_tracked)


def _at(value: Any, plan: Plan, wildcards: Wildcards) -> Any:
    return value(plan, wildcards) if callable(value) else value


def _as_passed(value: BaseModel | UserPath) -> Any:
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value.path)


def _as_tracked(value: BaseModel | UserPath) -> Any:
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else _contents(value)


@cache
def _code_digest(code: Code) -> str:
    if all(map(digests.is_ours, code.roots)):
        digest = _remembered_digest(code)
    else:
        digest = digests.code_digest(code.roots, code.entries, code.folder)
    return fingerprint([digest, *map(storage.sha256, code.files)])


def _remembered_digest(code: Code) -> str:
    """A digest of our own code. It takes seconds, so it is kept until any of our files changes."""
    key = f"code of {code.roots}, {code.entries}"
    sources, known = [_package_digest(), sys.version], _known_digests()
    if known.get(key, [])[:-1] != sources:
        known[key] = [*sources, digests.code_digest(code.roots, code.entries)]
    return str(known[key][-1])


@cache
def _package_digest() -> str:
    files = sorted(digests.PACKAGE.rglob("*.py"))
    return fingerprint(
        [f"{file.relative_to(digests.PACKAGE)} {storage.sha256(file)}" for file in files]
    )


@cache
def _contents(given: UserPath) -> str:
    """A digest of a file or a folder, wherever it lies. A file's name counts, for its ending."""
    folder = given.path if given.path.is_dir() else given.path.parent
    return fingerprint([f"{file.relative_to(folder)} {_sha256(file)}" for file in given.files])


def _sha256(file: Path) -> str:
    """Read again only if the file has changed. No program can set a file's ctime back."""
    stat, key = file.stat(), str(file.absolute())
    stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
    known = _known_digests()
    if known.get(key, [])[:-1] == stamp:
        return str(known[key][-1])
    settled, digest = time.time_ns() - stat.st_ctime_ns > _SETTLED, storage.sha256(file)
    if settled:
        known[key] = [*stamp, digest]
    return digest


@cache
def _known_digests() -> dict[str, list[Any]]:
    """The digests of files and of code from earlier runs. This run's are stored at its end."""
    path, before = paths.FILE_DIGESTS.absolute(), {}
    with suppress(OSError, ValueError):
        before = json.loads(path.read_bytes())
    known = dict(before)

    @atexit.register
    def store() -> None:
        with suppress(OSError):
            if known != before:
                storage.write_text(path, json.dumps(known))

    return known


def tracked_since() -> Path:
    """The file that stands for Snakemake's records, which is made unless it is there."""
    if not paths.TRACKED_SINCE.exists():
        storage.write_text(paths.TRACKED_SINCE, str(time.time_ns()))
    return paths.TRACKED_SINCE


def conda_environment(name: str) -> Path:
    """A copy of an environment's files that names the constraints, so it is rebuilt with them."""
    source, copy = (
        folder / f"{name}.yaml" for folder in (locations.ROOT / "envs", paths.ENVIRONMENTS)
    )
    facts = f"# constraints.txt: {storage.sha256(locations.ROOT / 'constraints.txt')}\n"
    facts += f"export DISSENSUS_ROOT={shlex.quote(str(locations.ROOT))}\n"
    first, _, rest = source.with_suffix(".post-deploy.sh").read_text().partition("\n")
    storage.write_text(copy, source.read_text())
    storage.write_text(copy.with_suffix(".post-deploy.sh"), f"{first}\n{facts}{rest}")
    return copy.absolute()
