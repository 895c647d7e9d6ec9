"""Judges the `plinth` command with the suites of `check.py`, which lives beside its corpus, outside the repository.

It runs in the tools' virtual environment, which has pyarrow, with the simulator as the CUDA driver.
"""

import argparse
import csv
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# It needs 7 GB of memory, and is too slow for the simulator.
SKIP_HUGE_FILE = ["--skip", "2gib"]


def run_suites(checks: Path, full: bool) -> bool:
    def passes(suite: str, device: str, *options: str) -> bool:
        print(f"{suite} on {device}", flush=True)
        return subprocess.run(command(checks, suite, device, *options), check=False).returncode == 0

    results = [passes("read", "cpu", *([] if full else SKIP_HUGE_FILE)), gpu_reads_its_scope(checks)]
    for device in ("cpu", "cuda"):
        results.append(passes("reduce", device))
        results.append(passes("codecs", device))
        results.append(passes("damage", device, *([] if full else ["--only", "seed 0"])))
    return all(results)


def command(checks: Path, suite: str, device: str, *options: str) -> list[str | Path]:
    return [sys.executable, "-B", checks / "check.py", suite, "--device", device, *options]


def gpu_reads_its_scope(checks: Path) -> bool:
    """Whether the only files that fail on the GPU are beyond its scope, and are refused as unsupported."""
    print("read on cuda", flush=True)
    read = command(checks, "read", "cuda", *SKIP_HUGE_FILE)
    done = subprocess.run(read, check=False, stdout=subprocess.PIPE, text=True)
    summary = re.search(r"^read: (\d+) passed, (\d+) failed$", done.stdout, re.MULTILINE)
    if not summary:
        print(done.stdout, end="")
        return False
    excused = tuple(f"FAIL {path.parent.name}/{path.name}: Mismatch: unsupported" for path in beyond_gpu(checks.parent))
    # Its threads can print two failures on one line.
    failures = re.findall(r"FAIL .*?(?=FAIL |$)", done.stdout, re.MULTILINE)
    faults = [line for line in failures if not line.startswith(excused)]
    passed, skipped = int(summary[1]), len(failures) - len(faults)
    failed = int(summary[2]) - skipped
    print(*faults, f"read: {passed} passed, {failed} failed, {skipped} skipped", sep="\n", flush=True)
    return passed > 0 and failed == 0


def beyond_gpu(shared: Path) -> list[Path]:
    """The files that the GPU need not read yet, decided without asking Plinth."""
    with open(shared / "corpus/MANIFEST.tsv") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    corpus = [shared / "corpus" / row["file"] for row in rows if row["nested"] == "yes"]
    return corpus + [path for path in shared.glob("cases/*.parquet") if is_nested(path)]


def is_nested(path: Path) -> bool:
    return any(pa.types.is_nested(field.type) for field in pq.read_metadata(path).schema.to_arrow_schema())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", type=Path, help="the folder of check.py")
    parser.add_argument("--full", action="store_true")
    args = parser.parse_args()
    sys.exit(0 if run_suites(args.checks, args.full) else 1)
