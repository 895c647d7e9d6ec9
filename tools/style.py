"""Formatters and linters."""

from pathlib import Path

from tools.shell import ROOT, output, run

NATIVE = ["*.c", "*.cpp", "*.cu", "*.cuh", "*.h"]
GENERATED = ["kernels/*/abi.h", "rust/plinth-ffi/include/plinth.h"]


def reformat() -> None:
    run("cargo", "fmt", "--all")
    run("clang-format", "-i", *native_sources())
    run("ruff", "format", "--quiet")


def check_format() -> None:
    run("cargo", "fmt", "--all", "--check")
    run("clang-format", "--dry-run", "--Werror", *native_sources())
    run("ruff", "format", "--check")


def lint_python() -> None:
    run("ruff", "check")
    run("mypy")


def lint_rust(debug_kernels: bool) -> None:
    """Clippy runs the build script in a folder of its own, where it compiles the kernels with -G, or has no nvcc."""
    setting = "PLINTH_KERNELS=debug" if debug_kernels else "--unset=PLINTH_NVCC"
    everything = ["--workspace", "--all-targets", "--features=plinth-fuzz/libfuzzer-sys"]
    run("env", setting, "cargo", "clippy", "--release", *everything, "--", "-D", "warnings")


def native_sources() -> list[Path]:
    """The hand-written C, C++ and CUDA files, committed or not."""
    patterns = [*NATIVE, *(f":!{pattern}" for pattern in GENERATED)]
    names = output("git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *patterns).splitlines()
    return [ROOT / name for name in names if (ROOT / name).exists()]
