"""Times the saliency methods beside their peers: python -m benchmarks.methods [DATA]"""

import argparse
import sys
from pathlib import Path

from benchmarks import methods_desingh
from benchmarks.timing import report
from tools.nyu import data_folder

# Each has `cases(data)`, which yields `timing.Case`s.
FAMILIES = (methods_desingh,)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    data = parser.parse_args().data
    if not (data / "nyu-masks").is_dir():
        sys.exit(f"no real data at {data}: set SALIENCY_TEST_DATA")
    return report(case for family in FAMILIES for case in family.cases(data))


if __name__ == "__main__":
    sys.exit(main())
