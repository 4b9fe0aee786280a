"""An optional accelerator: a job starts as a fork of a process that has imported its libraries.

Importing torch takes as long as a small training, and seaborn longer than a figure. So a local run
keeps one launcher, which runs no job itself. `python -m dissensus.workflow.launcher SCRIPT STAGE`
hands it the script with its input, output, folder and environment, and waits. If the launcher
cannot start the job, it runs the script itself.
"""

import gc
import io
import json
import os
import runpy
import select
import socket
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from importlib import import_module

from dissensus.workflow import IS_FORK

SWITCH = "DISSENSUS_LAUNCHER"  # `off` keeps it out of a run
_SOCKET = "DISSENSUS_LAUNCHER_SOCKET"
_KILLED = 137  # the exit status that a shell gives for SIGKILL
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# What each stage's jobs import on the way. The launcher takes them in turn while it is idle.
_TORCH = ("torch", "pandas", "pyarrow.compute")
_ENCODER = (*_TORCH, "torch._dynamo", "scipy.stats", "sklearn.metrics", "sentence_transformers")
_DRAWING = ("seaborn", "fontTools.subset", "matplotlib.backends.backend_pdf")
AHEAD = {
    "embed": _ENCODER,
    "finetune": _ENCODER,
    "predict": _ENCODER,
    "train": (*_TORCH, "torch._dynamo"),  # torch's optimisers import it
    "twin": _TORCH,
    "transfer": _TORCH,
    "validate_runs": ("scipy.optimize",),
    "analyse": ("scipy.optimize", "seaborn"),
    "export": (*_TORCH, "scipy.optimize"),
    "join_tables": ("pandas.io.formats.style",),  # which writes LaTeX
    "figure": _DRAWING,
    "report": _DRAWING,
}
_ENVIRONMENT = {
    # No library may start a thread, as a fork would keep that thread's locks and lose it.
    **dict.fromkeys(_THREADS, "1"),
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # nor may it start CUDA
    # Or each step of a training would hand its memory back, and ask for it again.
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}


def wanted() -> bool:
    """Whether to use it. Forking is safe only on Linux."""
    return sys.platform == "linux" and os.environ.get(SWITCH) != "off"


def start(stages: Collection[str] = ()) -> None:
    """Keep a launcher for the jobs of these stages, for as long as this process lives.

    One that a parent process keeps is used instead, so that the tests' many runs can share it.
    """
    import atexit
    import subprocess
    import tempfile

    if _SOCKET in os.environ:
        return
    wanted = (names for stage, names in AHEAD.items() if stage in stages)
    ahead = list(dict.fromkeys(name for names in wanted for name in names))
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        folder = tempfile.TemporaryDirectory()  # only its owner can reach the socket
        listener.bind(address := f"{folder.name}/launcher")
        listener.listen(1024)
        serve = f"from {__name__} import _serve; _serve({listener.fileno()}, {ahead})"
        process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-X", "utf8", "-c", serve],
            stdin=subprocess.PIPE,  # it ends when this closes, however that comes about
            stderr=subprocess.DEVNULL,  # a job that then runs plainly shows its own error
            pass_fds=[listener.fileno()],
            env=os.environ | _ENVIRONMENT,
        )
        atexit.register(folder.cleanup)
        atexit.register(process.communicate)
        os.environ[_SOCKET] = address


def _submit(command: list[str], text: str) -> int | None:
    """The job's exit status, or None if the launcher could not start it."""
    if _SOCKET not in os.environ:
        return None
    job = [command, text, os.getcwd(), dict(os.environ)]  # noqa: PTH109 (pathlib is slow to import)
    started = status = b""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as link:
        link.connect(os.environ[_SOCKET])
        socket.send_fds(link, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        link.sendall(json.dumps(job).encode() + b"\n")
        started = link.recv(1)
        status = link.recv(1)
    if started and not status:
        print("The job was killed, perhaps for want of memory. Try fewer --cores.", file=sys.stderr)
        return _KILLED
    return status[0] if status else None


def _execute(command: list[str], text: str) -> int:
    """Run a script with `text` as its standard input, and give its exit status."""
    sys.stdin, sys.argv = io.StringIO(text), command
    try:
        runpy.run_path(command[0], run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return stop.code if isinstance(stop.code, int) else int(bool(stop.code))
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def _serve(descriptor: int, ahead: list[str]) -> None:
    listener = socket.socket(fileno=descriptor)
    gc.disable()  # imports leave little to collect, and a fork turns it on again
    watched = [listener, sys.stdin]
    while sys.stdin not in (ready := select.select(watched, [], [], 0 if ahead else None)[0]):
        if not ready:
            with suppress(Exception):  # the job that needs it shows the error
                import_module(ahead.pop(0))
            continue
        link, outputs = listener.accept()[0], list[int]()
        with suppress(Exception), link, link.makefile("rb") as lines:
            outputs = socket.recv_fds(link, 1, 2)[1]
            command, text, folder, environment = json.loads(lines.readline())
            _import_for(*command)
            for name in AHEAD.get(command[-1].partition(":")[2], ()):
                if name in ahead:
                    import_module(name)
            gc.freeze()  # or a fork's collector would touch, and so copy, every page
            if len(os.listdir("/proc/self/task")) == 1 and not os.fork():  # noqa: PTH208
                try:
                    listener.close()
                    _become(link, outputs, folder, environment)
                    link.send(b".")  # from here on, the job must not be run a second time
                    link.send(bytes([_execute(command, text)]))
                finally:
                    os._exit(0)
        for output in outputs:
            os.close(output)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


@cache
def _import_for(*command: str) -> None:
    """Import all that a script imports. Under another name than __main__, it runs no stage."""
    sys.argv = list(command)
    runpy.run_path(command[0])


def _become(
    link: socket.socket, outputs: list[int], folder: str, environment: dict[str, str]
) -> None:
    """Take the place of the process that waits at the other end, and end if it does."""
    import tempfile
    import threading

    def end_with_sender() -> None:
        link.recv(1)
        os._exit(1)

    threading.Thread(target=end_with_sender, daemon=True).start()
    for number, output in enumerate(outputs, 1):
        os.dup2(output, number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment | {IS_FORK: "1"})
    tempfile.tempdir = None  # so that TMPDIR is read again
    gc.enable()
    if "torch" in sys.modules:  # it read the number of threads when it was imported
        sys.modules["torch"].set_num_threads(int(environment.get(_THREADS[0], 1)))


if __name__ == "__main__":
    given = sys.argv[1:], sys.stdin.read()
    status = _submit(*given)
    status = _execute(*given) if status is None else status
    sys.stdout.flush()
    os._exit(status)  # every file is closed, and taking torch apart would cost a third of a second
