"""What a method needs in memory, measured in a process of its own."""

import json
import resource
import subprocess
import sys
import tracemalloc
from collections.abc import Iterable
from pathlib import Path

from benchmarks.frames import enlarged, nyu_frame
from pipeline.methods.registry import method_named

WORKER_LIMIT_MB = 2000
_ROW = "{:<34} {:>18} {:>20} {:>16}  {}"


def report_memory(methods: Iterable[str], data: Path) -> list[str]:
    """Prints a row per method. Returns those over the limit or growing faster than the pixels."""
    print(_ROW.format("memory", "arrays at 640x480", "arrays at 1920x1440", "whole process", ""))
    missed = []
    for name in methods:
        command = [sys.executable, "-m", __name__, name, str(data)]
        small, large, process = json.loads(subprocess.check_output(command))
        met = process < WORKER_LIMIT_MB and large <= 9 * small
        if not met:
            missed.append(name)
        sizes = (f"{megabytes:.0f} MB" for megabytes in (small, large, process))
        print(_ROW.format(name, *sizes, "met" if met else "MISSED"), flush=True)
    print()
    return missed


def _peak_megabytes(name: str, data: Path) -> list[float]:
    """Of NumPy's arrays at each size, then of the whole process, libraries and weights included."""
    method, frame = method_named(name), nyu_frame(data)
    method.predict(frame)
    peaks = []
    for scene in (frame, enlarged(frame)):
        tracemalloc.start()
        method.predict(scene)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    return [*peaks, _process_peak_bytes() / 1e6]


def _process_peak_bytes() -> int:
    # On Linux, getrusage would count the peak of the process that started this one.
    if sys.platform == "linux":
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    print(json.dumps(_peak_megabytes(sys.argv[1], Path(sys.argv[2]))))
