"""Times the saliency methods beside their peers: python -m benchmarks.methods [DATA]"""

import argparse
import sys
from pathlib import Path

from benchmarks import methods_desingh, methods_meena, methods_plus
from benchmarks.methods_memory import report_memory
from benchmarks.timing import report
from tools.nyu import data_folder

# Each has `cases(data)`, which yields `timing.Case`s.
FAMILIES = (methods_desingh, methods_meena, methods_plus)
WEIGHED = ("fusion-rc", "volume-only", "volumetric")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    data = parser.parse_args().data
    if not (data / "nyu-masks").is_dir():
        sys.exit(f"no real data at {data}: set SALIENCY_TEST_DATA")
    too_large = report_memory(WEIGHED, data)
    status = report(case for family in FAMILIES for case in family.cases(data))
    if too_large:
        sys.exit(f"missed the memory targets: {'; '.join(too_large)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
