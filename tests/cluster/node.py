"""Two real SLURM nodes, as two daemons on loopback, for as long as a `with` block lasts."""

import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

# The executor plugin strips SLURM_CONF from its jobs, so the config must be at the default path.
CONFIG = Path("/etc/slurm/slurm.conf")
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "sinfo")
NODES = ("first", "second")


def refusal(config=CONFIG):
    """Why this machine must be left alone, or cannot be used."""
    others = [config, config.with_name("gres.conf"), Path("/run/slurm/conf/slurm.conf")]
    if any(map(os.path.lexists, others)) or {"SLURM_CONF", "SLURM_CONF_SERVER"} & set(os.environ):
        return "This machine already has a SLURM config, so nothing is started or changed."
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return f"Missing {', '.join(missing)}: apt install slurmctld slurmd slurm-client munge"
    if os.geteuid():
        return f"Run this as root, in a container or a spare machine: it writes {config}."
    if not ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
        return "SLURM listens at the host name's address. Point it at 127.0.0.1 in /etc/hosts."
    return None


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _settings(folder):
    host = socket.gethostname().partition(".")[0]
    nodes = "".join(
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={_free_port()} "
        "CPUs=8 RealMemory=200000 Gres=gpu:1\n"
        for name in NODES
    )
    return f"""ClusterName=dissensus
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={_free_port()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=86400
ReturnToService=2
GresTypes=gpu
{nodes}PartitionName=cpu Nodes=ALL Default=YES State=UP
PartitionName=gpu Nodes=ALL State=UP
"""


def _stop(process):
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()


def _wait_for(ready, what, folder):
    deadline = time.monotonic() + 60
    while not ready():
        if time.monotonic() > deadline:
            logs = "\n".join(log.read_text()[-1500:] for log in folder.glob("*.log"))
            sys.exit(f"{what} did not come up.\n{logs}")
        time.sleep(0.3)


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@contextmanager
def nodes(folder):
    """Each one's GPU is a name only, so that requests for it are scheduled."""
    if reason := refusal():
        sys.exit(reason)
    with ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((folder / f"{command[0]}.log").open("a"))
            stack.callback(_stop, subprocess.Popen(command, stdout=log, stderr=log))

        gres = CONFIG.with_name("gres.conf")
        for path, text in {CONFIG: _settings(folder), gres: "Name=gpu File=/dev/null\n"}.items():
            with path.open("x") as file:
                stack.callback(path.unlink)
                file.write(text)
        (key := folder / "munge.key").touch(0o600)
        key.write_bytes(os.urandom(128))
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        _wait_for((folder / "munge.socket").exists, "munged", folder)
        start("slurmctld", "-D")
        for name in NODES:
            start("slurmd", "-D", "-N", name)
        idle = "sinfo", "-h", "-N", "-t", "idle", "-o", "%N"
        _wait_for(lambda: set(_output(*idle).split()) == set(NODES), "The nodes", folder)
        try:
            yield
        finally:
            subprocess.run(["scancel", "--user=root"])  # this cluster has no jobs but ours
            _wait_for(lambda: not _output("squeue", "-h"), "An empty queue", folder)


def nodes_used():
    """The nodes that the jobs so far have run on."""
    return set(_output("squeue", "-h", "-t", "COMPLETED", "-o", "%N").split())
