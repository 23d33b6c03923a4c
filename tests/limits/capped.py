"""Run a `tinyspot` command for each line of arguments, in JSON, each in a process of its own under the caps.

The processes are forked, which spares each its imports. A cap on processor time holds on a busy machine too.
"""

import gc
import json
import os
import resource
import sys
import tempfile

import cli.commands.detect
import cli.commands.import_labels
import cli.main
from storage.store import Store

MEMORY_BYTES = 1500 * 10**6
CPU_S = 20


def run(arguments):
    with tempfile.TemporaryFile("w+") as said:
        if not (child := os.fork()):
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(said.fileno(), 2)
            status = cli.main.main(arguments)
            sys.stderr.flush()
            os._exit(status)
        _, status, used = os.wait4(child, 0)
        said.seek(0)
        cost = {"cpu_s": round(used.ru_utime + used.ru_stime, 1), "peak_mb": used.ru_maxrss // 1000}
        return {"status": os.waitstatus_to_exitcode(status), "stderr": said.read(), **cost}


if __name__ == "__main__":
    Store()  # Made once, and with it what it imports late.
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(run(json.loads(line))), flush=True)
