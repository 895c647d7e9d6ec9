"""Builds, runs and tests Plinth, and installs the pinned tools that this takes."""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import api, build, fuzz, gpu_check, gpu_kit, headers, style, tests, toolchain
from tools.release import check, package
from tools.shell import ROOT, TARGET, Failure, run

EXAMPLE = ROOT / "java/examples/build/install/examples/bin/examples"


def main() -> None:
    arguments = vars(parser().parse_args())
    action = arguments.pop("action")
    try:
        toolchain.activate()
        action(**arguments)
    except subprocess.CalledProcessError as error:
        sys.exit(f"dev: status {error.returncode} from {shlex.join(map(str, error.cmd))}")
    except (Failure, FileNotFoundError) as error:
        sys.exit(f"dev: {error}")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="./dev", description=__doc__)
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, action: Callable[..., None], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(action=action)
        return command

    example = add("run", run_example, "build, then print a Parquet file's statistics from Java")
    example.add_argument("file", nargs="?", type=Path, help="by default, a generated file")
    test = add("test", tests.run_steps, "check formatting and lints, and run the tests")
    test.add_argument("names", nargs="*", metavar="STEP", help=f"by default, all of: {', '.join(tests.STEPS)}")
    test.add_argument("--full", action="store_true", help="add the slow checks, and compile the kernels with -G")
    gpu = add("check-gpu", gpu_kit.check, "run the kernel tests on this machine's GPU, also under compute-sanitizer")
    gpu.add_argument("--build-only", action="store_true", help="only build a folder that checks another machine")
    gpu_check.add_options(gpu)
    fuzzer = add("fuzz", fuzz.fuzz, "fuzz the parsers and the decoding kernels, on the CPU and the simulator")
    fuzzer.add_argument("target", nargs="?", help="by default, each in turn")
    fuzzer.add_argument("--seconds", type=int, default=60, help="for each target")
    fuzzer.add_argument("--replay", type=Path, metavar="INPUT", help="only run the target on a finding's input")
    add("build", build.everything, "build the command, the shared library, the simulator and the jars")
    shipping = add("release", release, "put everything that ships in dist/, and check it")
    shipping.add_argument("--no-check", dest="is_checked", action="store_false", help="only fill dist/")
    checking = add("release-check", check.run_steps, "check dist/ again, as its users would")
    checking.add_argument("--only", nargs="+", choices=check.STEPS, help="run only these steps")
    add("simulator", build.simulator, "build only the simulator")
    add("format", style.reformat, "format the Rust, C, C++, CUDA and Python sources")
    add("headers", headers.write, "regenerate the headers that cbindgen writes")
    add("api", api.update, "record the public surface in api/")
    for command in (
        add("sim", simulate, "run a command with the simulator as its CUDA driver"),
        add("exec", execute, "run a command with the pinned tools"),
    ):
        command.add_argument("program")
        command.add_argument("words", nargs=argparse.REMAINDER)
    return root


def run_example(file: Path | None) -> None:
    toolchain.build_for_own_cards()
    build.rust()
    run("gradle", "--quiet", ":examples:installDist")
    run(EXAMPLE, file.resolve() if file else generated_file())


def generated_file() -> Path:
    path = TARGET / "sample.parquet"
    run(toolchain.python(), "-m", "tools.sample", path)
    return path


def release(is_checked: bool) -> None:
    package.everything()
    if is_checked:
        check.run_steps()


def simulate(program: str, words: list[str]) -> None:
    if not (build.SIMULATOR / "libcuda.so").exists():
        build.simulator()
    os.environ.update(build.simulator_environment())
    execute(program, words)


def execute(program: str, words: list[str]) -> None:
    os.execvp(program, [program, *words])
