"""Times the saliency methods beside their peers: python -m benchmarks.methods [DATA]"""

import argparse
import sys

from benchmarks import methods_desingh, methods_meena, methods_plus
from benchmarks.methods_memory import report_memory
from benchmarks.real_data import parse_with_data
from benchmarks.timing import report

# Each has `cases(data)`, which yields `timing.Case`s.
FAMILIES = (methods_desingh, methods_meena, methods_plus)
WEIGHED = ("fusion-rc", "volume-only", "volumetric")


def main() -> int:
    data = parse_with_data(argparse.ArgumentParser(description=__doc__), "nyu-masks").data
    too_large = report_memory(WEIGHED, data)
    status = report(case for family in FAMILIES for case in family.cases(data))
    if too_large:
        sys.exit(f"missed the memory targets: {'; '.join(too_large)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
