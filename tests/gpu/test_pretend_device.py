import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_gpu_path_gives_the_cpus_answers_on_a_pretend_device():
    """A device cannot be taken out of torch again, so those tests get a process of their own."""
    tests = Path(__file__).with_name("on_the_pretend_device.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
