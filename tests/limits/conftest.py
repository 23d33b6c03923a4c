import json
import os
import subprocess
import sys

import pytest

from tests.conftest import need


@pytest.fixture(scope="session")
def capped(weights_folder, tmp_path_factory):
    """Run a command under the caps. Returns its exit status and what it wrote to standard error."""
    need(sys.platform == "linux", "the caps on memory and time need Linux")
    settings = {"TINYSPOT_DATA": str(tmp_path_factory.mktemp("capped")), "TINYSPOT_WEIGHTS": str(weights_folder)}
    # The cap counts each thread's stack and buffers, and so would depend on the number of cores.
    settings |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command, pipes = (
        [sys.executable, "-m", "tests.limits.capped"],
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    with subprocess.Popen(command, env=os.environ | settings, text=True, **pipes) as runner:

        def run(*arguments):
            print(json.dumps(list(map(str, arguments))), file=runner.stdin, flush=True)
            done = json.loads(runner.stdout.readline())
            print(f"{done['cpu_s']} s of processor time, {done['peak_mb']} MB")
            return done["status"], done["stderr"]

        yield run
