import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pipeline import isolation
from pipeline.errors import InputError
from pipeline.methods.method import Parameter
from tests.support import failing_methods
from tests.support.server import children_of, is_gone, wait_for


def call(function, *arguments, seconds=60, **options):
    return isolation.call(function, *arguments, seconds=seconds, **options)


def test_one_child_serves_call_after_call_even_after_a_refusal():
    child = call(os.getpid)
    with pytest.raises(InputError, match="must be one of true, false"):
        call(Parameter("flag", True, "").parse, "perhaps")
    assert call(os.getpid) == child != os.getpid()


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("raise", "ZeroDivisionError: division by zero"),
        ("crash", r"crashed \(Segmentation fault"),
        ("exit", "ended with exit code 3"),
        ("sleep", "time limit of 0.5 seconds"),
        ("spin", "time limit of 0.5 seconds"),
    ],
)
def test_a_failure_fails_only_its_call(failure, cause):
    with pytest.raises(isolation.Fault, match=cause):
        call(failing_methods.fail, failure, seconds=0.5 if "limit" in cause else 60)
    assert call(abs, -2) == 2


def test_a_child_killed_from_outside_costs_nothing():
    os.kill(call(os.getpid), signal.SIGKILL)
    assert call(abs, -2) == 2


def test_whatever_interrupts_the_wait_ends_the_child():
    child = call(os.getpid)
    with pytest.raises(SystemExit):
        call(failing_methods.fail, "sleep", wait=sys.exit)
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_busy_child_does_not_outlive_a_killed_parent():
    program = "import time, pipeline.isolation as i; i.call(time.sleep, 3600, seconds=3600)"
    with subprocess.Popen([sys.executable, "-c", program], cwd=Path(__file__).parents[2]) as parent:
        (child,) = wait_for(lambda: children_of(parent.pid))
        wait_for(lambda: len(list(Path(f"/proc/{child}/task").iterdir())) > 1)
        parent.kill()
    wait_for(lambda: is_gone(child), 30)
