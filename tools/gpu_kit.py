"""Builds the folder that `gpu_check.py` checks a GPU with, and runs that."""

import json
import shutil
from pathlib import Path

from tools import gpu_check, toolchain
from tools.shell import TARGET, output, run

KIT = TARGET / "gpu-check"


def check(build_only: bool, only: str, jobs: int, thinning: int) -> None:
    shutil.rmtree(KIT, ignore_errors=True)
    for name, settings in builds().items():
        build(KIT / name, settings)
    script = Path(shutil.copy(gpu_check.__file__, KIT / "check"))
    if build_only:
        print(f"Copy {KIT} to a machine with a GPU, and run {script.name} in it")
    else:
        run(script, f"--only={only}", f"--jobs={jobs}", f"--thinning={thinning}")


def builds() -> dict[str, list[str]]:
    """What each build tells the build script."""
    return {
        "debug": ["PLINTH_KERNELS=debug"],
        "second-nvcc": [f"PLINTH_NVCC={toolchain.second_nvcc()}"],
        "oldest-ptx": ["PLINTH_ARCHITECTURES=compute_70"],
        "optimised": [],
    }


def build(folder: Path, settings: list[str]) -> None:
    folder.mkdir(parents=True)
    suites = {suite for step in gpu_check.steps(1) if step.build == folder.name for suite in step.suites}
    targets = [f"--test={suite}" for suite in suites]
    cargo = ["cargo", "build", "--release", "--workspace", "--message-format=json-render-diagnostics", *targets]
    for message in map(json.loads, output("env", *settings, *cargo).splitlines()):
        if message.get("executable") and message["target"]["name"] in suites:
            run("strip", "-o", folder / message["target"]["name"], message["executable"])
