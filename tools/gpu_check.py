#!/usr/bin/env python3
"""Checks this machine's GPU with the test executables in the folders beside this file.

It needs only Python, cc, the NVIDIA driver and compute-sanitizer, so the folder can be copied to another machine.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

KIT = Path(__file__).resolve().parent
KERNEL_SUITES = ("library", "codecs")
FAULT_SUITE = "driver_faults"
# Plinth checks each driver call itself, and some tests make one fail.
SANITIZERS = {
    "memcheck": ["--padding=32", "--report-api-errors=no"],
    "initcheck": [],
    "synccheck": [],
    "racecheck": [],
}
# Tests of the host's code, which launch no kernel that others do not.
HOST_TESTS = re.compile(
    r"::cpu::|^(memory|bounded|limits|write::paths|write::failures)::|out_of_memory|rayon|skipping"
    r"|^spills::(sixteen|groups|nowhere)|four_times_the_limit"
)
# A sanitizer runs one kernel at a time, and takes seconds to start.
TESTS_A_PROCESS = 12
# A process that takes longer has hung.
SECONDS_A_PROCESS = 1800


@dataclass
class Step:
    """One build's tests, run in one way."""

    name: str
    build: str
    sanitizer: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    suites: tuple[str, ...] = KERNEL_SUITES
    tests_host: bool = False


@dataclass
class Process:
    """Some of a step's tests."""

    step: Step
    executable: Path
    tests: list[str]
    log: Path

    def passes(self) -> bool:
        command = [str(self.executable), "--exact", *self.tests]
        if tool := self.step.sanitizer:
            sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"]
            command = [*sanitizer, *SANITIZERS[tool], *command, "--test-threads=1"]
        command = ["timeout", "--verbose", "--signal=KILL", str(SECONDS_A_PROCESS), *command]
        env = {**os.environ, "PLINTH_TEST_CUDA": "1", **self.step.env}
        with self.log.open("w") as log:
            status = subprocess.run(command, check=False, env=env, stdout=log, stderr=subprocess.STDOUT).returncode
        return status == 0 and f"ok. {len(self.tests)} passed".encode() in self.log.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    chosen = [step for step in steps(options.thinning) if re.search(options.only, step.name)]
    if not chosen:
        parser.error(f"no step matches {options.only}")
    if any(step.sanitizer for step in chosen) and not shutil.which("compute-sanitizer"):
        parser.error("compute-sanitizer, from the CUDA toolkit, is not on the path")
    sys.exit(0 if run(chosen, options.jobs) else 1)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the steps whose names match")
    parser.add_argument("--jobs", type=int, default=8, metavar="N", help="processes at once, each of several GB (8)")
    thinning = "under a sanitizer, try every Nth case of the tests that sweep hundreds (7)"
    parser.add_argument("--thinning", type=int, default=7, metavar="N", help=thinning)


def steps(thinning: int) -> Iterator[Step]:
    yield Step("optimised", "optimised", tests_host=True)
    yield Step("faults", "optimised", suites=(FAULT_SUITE,), tests_host=True)
    yield Step("second-nvcc", "second-nvcc")
    yield Step("ptx", "optimised", env={"CUDA_FORCE_PTX_JIT": "1"})
    yield Step("oldest-ptx", "oldest-ptx")
    checking = {"PLINTH_TEST_CHECKING": "1", "PLINTH_TEST_THINNING": str(thinning)}
    for sanitizer in SANITIZERS:
        for build in ["optimised", "debug"]:
            yield Step(f"{sanitizer}-{build}", build, sanitizer, checking)


def processes(step: Step, logs: Path) -> Iterator[Process]:
    for suite in step.suites:
        executable = KIT / step.build / suite
        listing = subprocess.run([executable, "--list"], check=True, capture_output=True, text=True).stdout
        tests = re.findall(r"^(\S+): test$", listing, re.MULTILINE)
        if not step.tests_host:
            tests = [test for test in tests if not HOST_TESTS.search(test)]
        shares = -(-len(tests) // TESTS_A_PROCESS) if step.sanitizer else 1
        for share in range(shares):
            yield Process(step, executable, tests[share::shares], logs / f"{step.name}-{suite}-{share}.log")


def run(chosen: list[Step], jobs: int) -> bool:
    """Prints a line for each step, and says whether all passed."""
    logs, start, all_passed = KIT / "logs", time.monotonic(), True
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir()
    with ThreadPoolExecutor(jobs) as pool:
        queued = [[(each, pool.submit(each.passes)) for each in processes(step, logs)] for step in chosen]
        for step, outcomes in zip(chosen, queued, strict=True):
            failed = [process.log for process, passed in outcomes if not passed.result()]
            tests = sum(len(process.tests) for process, _ in outcomes)
            verdict = "FAILED" if failed else f"{tests} tests pass"
            print(f"{step.name}: {verdict}, at {time.monotonic() - start:.0f} s", flush=True)
            for log in failed:
                print(f"  see {log}", flush=True)
            all_passed &= not failed
    return all_passed


if __name__ == "__main__":
    main()
