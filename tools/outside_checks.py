"""Judges the `plinth` command with the suites of `check.py`, which lives beside its corpus, outside the repository.

It runs in the tools' virtual environment, which has pyarrow, with the simulator as the CUDA driver.
"""

import argparse
import subprocess
import sys
from pathlib import Path

# It needs 7 GB of memory, and is too slow for the simulator.
SKIP_HUGE_FILE = ["--skip", "2gib"]


def run_suites(checks: Path, full: bool) -> bool:
    def passes(suite: str, device: str, *options: str) -> bool:
        print(f"{suite} on {device}", flush=True)
        return subprocess.run(command(checks, suite, device, *options), check=False).returncode == 0

    results = [passes("read", "cpu", *([] if full else SKIP_HUGE_FILE)), passes("read", "cuda", *SKIP_HUGE_FILE)]
    for device in ("cpu", "cuda"):
        sample = [] if full else [str(checks.parent / "cases")]
        results.append(passes("write", device, *sample, *([] if full and device == "cpu" else SKIP_HUGE_FILE)))
        results.append(passes("faithful", device))
        results.append(passes("reduce", device))
        results.append(passes("codecs", device))
        results.append(passes("damage", device, *([] if full else ["--only", "seed 0"])))
    return all(results)


def command(checks: Path, suite: str, device: str, *options: str) -> list[str | Path]:
    return [sys.executable, "-B", checks / "check.py", suite, *options, "--device", device]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", type=Path, help="the folder of check.py")
    parser.add_argument("--full", action="store_true")
    args = parser.parse_args()
    sys.exit(0 if run_suites(args.checks, args.full) else 1)
