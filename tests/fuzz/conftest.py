import random
import signal
import sys
import traceback

import psutil
import pytest

from tests.conftest import need

HANG_CPU_S = 20
BLOW_UP_BYTES = 3 * 10**9


class Hang(BaseException):
    """Not an Exception, so that no parser takes it for damage."""


def _hang(*_):
    raise Hang


@pytest.fixture(params=[1, pytest.param(10, marks=pytest.mark.slow)], ids=["brief", "long"])
def fuzz(request):
    """Call `attempt(rng)` many times. It may return or raise one of `refusals`, and some calls must return."""
    need(sys.platform == "linux", "the caps on memory and time need Linux")
    import resource

    def run(attempt, rounds, refusals=()):
        read, faults = 0, {}
        for seed in range(rounds * request.param):
            signal.setitimer(signal.ITIMER_PROF, HANG_CPU_S)
            try:
                attempt(random.Random(f"{request.node.name} {seed}"))
                read += 1
            except refusals as error:
                assert str(error).encode().strip(), seed
            except (Exception, Hang) as error:  # noqa: BLE001  (one run shows every kind of fault)
                error.add_note(f"In round {seed}.")
                faults.setdefault((type(error), *traceback.format_tb(error.__traceback__)[-1:]), error)
        if faults:
            raise BaseExceptionGroup("The first fault of each kind", list(faults.values()))
        assert read, "the damage is too much for anything to get past the first check"

    cap, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, _hang)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + BLOW_UP_BYTES, cap[1]))
    yield run
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, handler)
    resource.setrlimit(resource.RLIMIT_AS, cap)
