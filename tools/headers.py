"""The committed headers that cbindgen writes from Rust, so that each shared type is defined once."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools import toolchain
from tools.shell import ROOT, Failure, output

LIBRARY = ROOT / "rust/plinth/src"
FFI = ROOT / "rust/plinth-ffi"
KERNEL_CONFIG = ROOT / "kernels/cbindgen.toml"


def write() -> None:
    for path, text in generate():
        if not is_current(path, text):  # a needless write would rebuild the kernels
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def check() -> None:
    stale = [str(path.relative_to(ROOT)) for path, text in generate() if not is_current(path, text)]
    if stale:
        raise Failure(f"{', '.join(stale)} must be regenerated: run ./dev headers")


def is_current(path: Path, text: str) -> bool:
    return path.exists() and path.read_text() == text


def generate() -> Iterator[tuple[Path, str]]:
    """Each header's path, and what it should hold."""
    for source in sorted(LIBRARY.glob("**/abi.rs")):
        yield ROOT / "kernels" / source.relative_to(LIBRARY).with_suffix(".h"), kernel_header(source)
    for config in FFI.glob("cbindgen.toml"):
        yield FFI / "include/plinth.h", output(toolchain.cbindgen(), "--quiet", "--config", config, FFI)


def kernel_header(source: Path) -> str:
    """It includes the headers of the folders above it, and of those that its source imports from."""
    modules = re.findall(r"^use crate::([\w:]+)::", source.read_text(), re.MULTILINE)
    folders = sorted({*source.parent.relative_to(LIBRARY).parents, *(Path(*name.split("::")) for name in modules)})
    imported = [
        folder for folder in folders if (LIBRARY / folder / "abi.rs").exists() and LIBRARY / folder != source.parent
    ]
    includes = [*(f"{folder}/abi.h" for folder in imported), "common/span.cuh"]
    # cbindgen keeps only the types that an exported function uses, unless it is given their names.
    types = re.findall(r"^pub (?:struct|enum|union|type) (\w+)", source.read_text(), re.MULTILINE)
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write(f"includes = {includes}\nexport.include = {types}\n{KERNEL_CONFIG.read_text()}")
        config.flush()
        return output(toolchain.cbindgen(), "--quiet", "--config", config.name, source)
