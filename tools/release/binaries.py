"""Compiles the library and the command for other machines: every architecture, an old glibc, and no local paths."""

import os
from pathlib import Path

from tools import toolchain
from tools.release.layout import OLDEST_GLIBC, PACKAGES, RUST_TARGET, SONAME, WORK
from tools.shell import ROOT, run

LIBRARY = WORK / RUST_TARGET / "release/libplinth.so"
COMMAND = WORK / RUST_TARGET / "release/plinth"


def compile_all() -> None:
    zigbuild = toolchain.zigbuild()
    remaps = [f"--remap-path-prefix={path}={name}" for name, path in local_paths().items()]
    settings = {
        "PATH": os.pathsep.join([str(zigbuild.parent), os.environ["PATH"]]),
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(remaps),
        "CARGO_INCREMENTAL": "0",
        "PLINTH_NVCC": str(toolchain.nvcc()),
        "PLINTH_ARCHITECTURES": "all",
        "PLINTH_KERNELS": "stripped",
        "PLINTH_SONAME": SONAME,
    }
    target = [f"--target={RUST_TARGET}.{OLDEST_GLIBC}", f"--target-dir={WORK}"]
    run(zigbuild, "zigbuild", "--release", "--locked", *PACKAGES, *target, env=settings)


def local_paths() -> dict[str, Path]:
    """The folders that hold Rust sources, by what panic messages call them instead."""
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return {"cargo": cargo_home, "plinth": ROOT, "rust": toolchain.rust_sysroot()}


def copy_stripped(binary: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    run("strip", "-o", destination, binary)
